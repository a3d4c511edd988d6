#include "tu_parse.h"

#include "alloc.h"

#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define MOST_LINES (INT_MAX / 4)
#define LONGEST_NUMBER 63
#define PLAIN_DIGITS 9 /* so many always fit an int */

/* A file of numbers, read line by line. Blank lines are skipped: every count is checked against
   another file, so one that stood for a missing value is noticed. */
typedef struct Lines {
    TuSet *set;
    TuFile file;
    const char *at, *end;
    size_t line;
} Lines;

/* A file's numbers. Whole ones are exact as doubles. */
typedef struct Numbers {
    double *values;
    size_t rows, columns, capacity;
} Numbers;

static LIKE_PRINTF(2) int refuse(const Lines *lines, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(lines->set->fault, sizeof lines->set->fault, format, arguments);
    va_end(arguments);
    lines->set->faulty_file = lines->file;
    lines->set->faulty_line = lines->line;
    return 0;
}

static int next_is(const Lines *lines, const char *text) {
    size_t length = strlen(text);
    return (size_t)(lines->end - lines->at) >= length && memcmp(lines->at, text, length) == 0;
}

static Lines open_lines(TuSet *set, const TuText *texts, TuFile file) {
    Lines lines = {set, file, texts[file].bytes, texts[file].bytes + texts[file].size, 1};
    if (next_is(&lines, "\xef\xbb\xbf"))
        lines.at += 3;
    return lines;
}

static int is_line_break(char byte) {
    return byte == '\n' || byte == '\r';
}

static int is_separator(char byte) {
    return byte == ',' || byte == ';';
}

static int is_padding(char byte) {
    return byte == ' ' || byte == '\t' || byte == '"';
}

static int ends_number(const Lines *lines, const char *at) {
    return at == lines->end || is_line_break(*at) || is_separator(*at) || is_padding(*at);
}

static void skip_padding(Lines *lines) {
    while (lines->at < lines->end && is_padding(*lines->at))
        lines->at++;
}

/* Moves to the next line that holds more than separators. Returns whether there is one. */
static int next_row(Lines *lines) {
    const char *start = lines->at;
    while (lines->at < lines->end && ends_number(lines, lines->at)) {
        char byte = *lines->at++;
        if (is_line_break(byte)) {
            lines->line += byte == '\n' || !next_is(lines, "\n");
            start = lines->at;
        }
    }
    if (lines->at == lines->end)
        return 0;
    lines->at = start;
    return 1;
}

static int read_spelled_number(Lines *lines, int whole, double *value) {
    char text[LONGEST_NUMBER + 1], *end;
    size_t length = 0;
    if (next_is(lines, "\xe2\x88\x92")) { /* Unicode's minus */
        text[length++] = '-';
        lines->at += 3;
    }
    while (!ends_number(lines, lines->at) && length < LONGEST_NUMBER)
        text[length++] = *lines->at++;
    text[length] = '\0';
    *value = strtod(text, &end);
    if (length == 0)
        return refuse(lines, "a number is missing");
    if (strlen(text) < length || text[0] == '\xff' || text[0] == '\xfe')
        return refuse(lines, "this is not plain text: save the file as ASCII or UTF-8");
    if (strspn(text, "+-.0123456789eE") < length || *end || !ends_number(lines, lines->at) ||
        !isfinite(*value))
        return refuse(lines, "'%s' is not a number", text);
    if (whole && length > 4 && strcmp(text + length - 4, ".000") == 0)
        return refuse(lines, "'%s' could be in thousands: write it without the point", text);
    if (whole && (*value != floor(*value) || fabs(*value) > INT_MAX))
        return refuse(lines, "'%s' is not a whole number of at most 2147483647", text);
    return 1;
}

static int read_number(Lines *lines, int whole, double *value) {
    const char *at = lines->at;
    int plain = 0;
    for (; at < lines->end && *at >= '0' && *at <= '9' && at - lines->at < PLAIN_DIGITS; at++)
        plain = 10 * plain + (*at - '0');
    if (at == lines->at || !ends_number(lines, at))
        return read_spelled_number(lines, whole, value);
    lines->at = at;
    *value = plain;
    return 1;
}

static int only_separators_follow(const Lines *lines) {
    const char *at = lines->at;
    while (at < lines->end && (is_separator(*at) || is_padding(*at)))
        at++;
    return at == lines->end || is_line_break(*at);
}

/* Appends a row. Its numbers are parted by blanks, or by commas or semicolons but not both, since
   the commas would then be decimal. */
static int read_row(Lines *lines, int whole, Numbers *numbers) {
    size_t first = numbers->rows * numbers->columns, count = 0;
    char separator = 0;
    if (numbers->rows == MOST_LINES)
        return refuse(lines, "the file has more than %d lines", MOST_LINES);
    do {
        char parting = ' ';
        skip_padding(lines);
        if (count > 0 && is_separator(*lines->at)) {
            parting = *lines->at++;
            skip_padding(lines);
        }
        if (count > 1 && parting != separator)
            return refuse(lines, "the separators are mixed: use commas, and a decimal point");
        separator = parting;
        if (first + count >= numbers->capacity)
            numbers->values =
                grow(numbers->values, &numbers->capacity, first + count + 1, sizeof(double));
        if (!read_number(lines, whole, &numbers->values[first + count++]))
            return 0;
    } while (!only_separators_follow(lines));
    if (numbers->columns == 0)
        numbers->columns = count;
    if (count != numbers->columns)
        return refuse(lines, "the line has %zu number%s instead of %zu", count, plural(count),
                      numbers->columns);
    numbers->rows++;
    return 1;
}

/* `columns` whole numbers a line or, if it is 0, as many real ones as the first line has. */
static int read_numbers(Lines lines, size_t columns, Numbers *numbers) {
    numbers->columns = columns;
    while (next_row(&lines))
        if (!read_row(&lines, columns > 0, numbers))
            return 0;
    return 1;
}

/* The file at a row, or just after its last one, to be blamed. */
static Lines at_row(Lines lines, size_t row) {
    size_t after = 1;
    for (size_t i = 0; next_row(&lines); i++) {
        if (i == row)
            return lines;
        while (lines.at < lines.end && !is_line_break(*lines.at))
            lines.at++;
        after = lines.line + 1;
    }
    lines.line = after;
    return lines;
}

static int check_row_count(Lines lines, size_t rows, size_t expected, const char *thing) {
    if (rows == expected)
        return 1;
    lines = at_row(lines, expected);
    return refuse(&lines, "the file has %zu line%s, and the graph indicator has %zu %s%s", rows,
                  plural(rows), expected, thing, plural(expected));
}

/* Counts the graphs. One that no node names is empty. */
static int check_indicator(Lines lines, const Numbers *numbers) {
    const Numbers *indicator = &numbers[TU_INDICATOR];
    size_t most = indicator->rows + numbers[TU_CLASSES].rows;
    if (indicator->rows == 0)
        return refuse(&lines, "the file names no node");
    for (size_t node = 0; node < indicator->rows; node++) {
        double graph = indicator->values[node];
        if (graph < 1 || graph > (double)most) {
            lines = at_row(lines, node);
            return refuse(&lines, "there is no graph %.0f: graphs are numbered in turn from 1",
                          graph);
        }
        if ((size_t)graph > lines.set->count)
            lines.set->count = (size_t)graph;
    }
    return 1;
}

static size_t graph_of(const Numbers *numbers, size_t node) {
    return (size_t)numbers[TU_INDICATOR].values[node] - 1;
}

static int check_edges(Lines lines, const Numbers *numbers) {
    size_t nodes = numbers[TU_INDICATOR].rows;
    for (size_t edge = 0; edge < numbers[TU_EDGES].rows; edge++) {
        const double *ends = numbers[TU_EDGES].values + 2 * edge;
        size_t graphs[2];
        for (int i = 0; i < 2; i++) {
            if (ends[i] < 1 || ends[i] > (double)nodes) {
                lines = at_row(lines, edge);
                return refuse(&lines, "there is no node %.0f: the graph indicator has 1 to %zu",
                              ends[i], nodes);
            }
            graphs[i] = graph_of(numbers, (size_t)ends[i] - 1);
        }
        if (graphs[0] != graphs[1]) {
            lines = at_row(lines, edge);
            return refuse(&lines, "the edge joins node %.0f of graph %zu to node %.0f of graph %zu",
                          ends[0], graphs[0] + 1, ends[1], graphs[1] + 1);
        }
    }
    return 1;
}

/* Where a graph's share of the storage starts, and then where its next edge goes. */
typedef struct Share {
    size_t node, edge;
} Share;

/* Gathers each graph's nodes and edges, which the files need not keep together. */
static void build_graphs(TuSet *set, const Numbers *numbers, int attributes) {
    const Numbers *carried = &numbers[TU_NODES];
    const double *ends = numbers[TU_EDGES].values;
    size_t nodes = numbers[TU_INDICATOR].rows, end_count = 2 * numbers[TU_EDGES].rows;
    size_t width = attributes ? carried->columns : 0;
    int *place = allocate(nodes, sizeof *place);
    Share *shares = allocate(set->count + 1, sizeof *shares);
    double *vectors = allocate(nodes * width + (nodes + end_count + 1) / 2, sizeof *vectors);
    int *labels = (int *)(void *)(vectors + nodes * width), *edges = labels + nodes;
    set->storage = vectors;
    set->graphs = allocate(set->count, sizeof *set->graphs);
    for (size_t node = 0; node < nodes; node++)
        place[node] = set->graphs[graph_of(numbers, node)].node_count++;
    for (size_t end = 0; end < end_count; end += 2)
        set->graphs[graph_of(numbers, (size_t)ends[end] - 1)].edge_count++;
    for (size_t i = 0; i < set->count; i++) {
        gospa_graph *graph = &set->graphs[i];
        graph->edges = edges + shares[i].edge;
        graph->labels = carried->rows && !width ? labels + shares[i].node : NULL;
        graph->attributes = width ? vectors + shares[i].node * width : NULL;
        graph->attribute_count = (int)width;
        shares[i + 1].node = shares[i].node + (size_t)graph->node_count;
        shares[i + 1].edge = shares[i].edge + 2 * (size_t)graph->edge_count;
    }
    for (size_t node = 0; node < carried->rows; node++) {
        size_t at = shares[graph_of(numbers, node)].node + (size_t)place[node];
        if (width)
            memcpy(vectors + at * width, carried->values + node * width, width * sizeof *vectors);
        else
            labels[at] = (int)carried->values[node];
    }
    for (size_t end = 0; end < end_count; end++) {
        size_t node = (size_t)ends[end] - 1;
        edges[shares[graph_of(numbers, node)].edge++] = place[node];
    }
    free(shares);
    free(place);
}

static int read_files(TuSet *set, const TuText *texts, int attributes, Numbers *numbers) {
    const size_t columns[TU_FILE_COUNT] = {1, 2, 1, !attributes};
    for (int file = 0; file < TU_FILE_COUNT; file++)
        if (texts[file].bytes &&
            !read_numbers(open_lines(set, texts, (TuFile)file), columns[file], &numbers[file]))
            return 0;
    return check_indicator(open_lines(set, texts, TU_INDICATOR), numbers) &&
           check_edges(open_lines(set, texts, TU_EDGES), numbers) &&
           (!texts[TU_CLASSES].bytes ||
            check_row_count(open_lines(set, texts, TU_CLASSES), numbers[TU_CLASSES].rows,
                            set->count, "graph")) &&
           (!texts[TU_NODES].bytes ||
            check_row_count(open_lines(set, texts, TU_NODES), numbers[TU_NODES].rows,
                            numbers[TU_INDICATOR].rows, "node"));
}

TuSet parse_tu(const TuText texts[TU_FILE_COUNT], int attributes) {
    TuSet set = {0};
    Numbers numbers[TU_FILE_COUNT] = {{0}};
    if (read_files(&set, texts, attributes, numbers)) {
        build_graphs(&set, numbers, attributes);
        set.classes = texts[TU_CLASSES].bytes ? allocate(set.count, sizeof *set.classes) : NULL;
        for (size_t i = 0; set.classes && i < numbers[TU_CLASSES].rows; i++)
            set.classes[i] = (int)numbers[TU_CLASSES].values[i];
    } else {
        set.count = 0;
    }
    for (int file = 0; file < TU_FILE_COUNT; file++)
        free(numbers[file].values);
    return set;
}

void free_tu_set(TuSet *set) {
    free(set->graphs);
    free(set->classes);
    free(set->storage);
}
