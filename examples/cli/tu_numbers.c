#include "tu_numbers.h"

#include "alloc.h"
#include "reals.h"

#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define MOST_LINES (INT_MAX / 4)
#define LONGEST_NUMBER 63
#define PLAIN_DIGITS 9 /* so many always fit an int */

int refuse_tu(const TuLines *lines, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(lines->set->fault, sizeof lines->set->fault, format, arguments);
    va_end(arguments);
    lines->set->faulty_file = lines->file;
    lines->set->faulty_line = lines->line;
    return 0;
}

static int next_is(const TuLines *lines, const char *text) {
    size_t length = strlen(text);
    return (size_t)(lines->end - lines->at) >= length && memcmp(lines->at, text, length) == 0;
}

TuLines open_tu_lines(TuSet *set, const TuText *texts, TuFile file) {
    TuLines lines = {set, file, texts[file].bytes, texts[file].bytes + texts[file].size, 1};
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

static int ends_number(const TuLines *lines, const char *at) {
    return at == lines->end || is_line_break(*at) || is_separator(*at) || is_padding(*at);
}

static void skip_padding(TuLines *lines) {
    while (lines->at < lines->end && is_padding(*lines->at))
        lines->at++;
}

/* Moves to the next line that holds more than separators. Returns whether there is one. */
static int next_row(TuLines *lines) {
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

static int read_spelled_number(TuLines *lines, int whole, double *value) {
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
        return refuse_tu(lines, "a number is missing");
    if (strlen(text) < length || text[0] == '\xff' || text[0] == '\xfe')
        return refuse_tu(lines, "this is not plain text: save the file as ASCII or UTF-8");
    if (strspn(text, "+-.0123456789eE") < length || *end || !ends_number(lines, lines->at) ||
        !is_finite(*value))
        return refuse_tu(lines, "'%s' is not a number", text);
    if (whole && length > 4 && strcmp(text + length - 4, ".000") == 0)
        return refuse_tu(lines, "'%s' could be in thousands: write it without the point", text);
    if (whole && (*value != floor(*value) || fabs(*value) > INT_MAX))
        return refuse_tu(lines, "'%s' is not a whole number of at most 2147483647", text);
    return 1;
}

static int read_number(TuLines *lines, int whole, double *value) {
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

static int only_separators_follow(const TuLines *lines) {
    const char *at = lines->at;
    while (at < lines->end && (is_separator(*at) || is_padding(*at)))
        at++;
    return at == lines->end || is_line_break(*at);
}

/* Appends a row. Its numbers are parted by blanks, or by commas or semicolons but not both, since
   the commas would then be decimal. */
static int read_row(TuLines *lines, int whole, TuNumbers *numbers) {
    size_t first = numbers->rows * numbers->columns, count = 0;
    char separator = 0;
    if (numbers->rows == MOST_LINES)
        return refuse_tu(lines, "the file has more than %d lines", MOST_LINES);
    do {
        char parting = ' ';
        skip_padding(lines);
        if (count > 0 && is_separator(*lines->at)) {
            parting = *lines->at++;
            skip_padding(lines);
        }
        if (count > 1 && parting != separator)
            return refuse_tu(lines, "the separators are mixed: use commas, and a decimal point");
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
        return refuse_tu(lines, "the line has %zu number%s instead of %zu", count, plural(count),
                         numbers->columns);
    numbers->rows++;
    return 1;
}

int read_tu_numbers(TuLines lines, size_t columns, TuNumbers *numbers) {
    numbers->columns = columns;
    while (next_row(&lines))
        if (!read_row(&lines, columns > 0, numbers))
            return 0;
    return 1;
}

TuLines at_tu_row(TuLines lines, size_t row) {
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
