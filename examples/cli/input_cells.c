#include "input_cells.h"

#include "alloc.h"
#include "text.h"

/* Fixed-width exports pad with zero bytes, which would cut the text short. */
static void add_byte(Cells *cells, int byte) {
    cells->text = grow(cells->text, &cells->text_capacity, cells->size + 1, 1);
    cells->text[cells->size++] = (char)(byte ? byte : ' ');
}

static void end_cell(Cells *cells, size_t start) {
    add_byte(cells, ' ');
    cells->text[cells->size - 1] = '\0';
    cells->starts = grow(cells->starts, &cells->start_capacity, cells->count + 1, sizeof(size_t));
    cells->starts[cells->count++] = (size_t)(trim(cells->text + start) - cells->text);
}

static size_t skip_padding(Source *source, size_t at, int separator) {
    while (peek(source, at) == ' ' || (peek(source, at) == '\t' && separator != '\t'))
        at++;
    return at;
}

/* Takes a cell in quotes if it is well formed, and returns its end. Otherwise it returns 0, so that
   the quote is read as plain text: a stray one must not swallow the rows that follow. */
static size_t take_quoted(Source *source, size_t at, int separator, int *lines, Cells *cells) {
    if (peek(source, at) != '"')
        return 0;
    for (at++; peek(source, at) != EOF && *lines < MOST_LINES_IN_ROW; at++) {
        int byte = peek(source, at);
        if (byte == '"' && peek(source, ++at) != '"') {
            at = skip_padding(source, at, separator);
            return peek(source, at) == separator || ends_line(peek(source, at)) ? at : 0;
        }
        if (byte == '\r' && peek(source, at + 1) == '\n')
            continue;
        *lines += ends_line(byte);
        add_byte(cells, ends_line(byte) ? '\n' : byte);
    }
    return 0;
}

static size_t take_plain(Source *source, size_t at, int separator, Cells *cells) {
    for (int byte; (byte = peek(source, at)) != separator && !ends_line(byte); at++)
        add_byte(cells, byte);
    return at;
}

static size_t take_word(Source *source, size_t at, Cells *cells) {
    int in_tail = 0;
    for (int byte; !ends_line(byte = peek(source, at)); at++) {
        if ((byte == ' ' || byte == '\t') && !in_tail && peek(source, at + 1) != '|')
            break;
        in_tail ^= byte == '|';
        add_byte(cells, byte);
    }
    return at;
}

/* A name ends at a tab, since more columns may follow it. */
static size_t split_words(Source *source, size_t at, size_t most, Cells *cells) {
    while (cells->count < most && !ends_line(peek(source, at = skip_padding(source, at, BLANKS)))) {
        size_t start = cells->size;
        at = cells->count + 1 < most ? take_word(source, at, cells)
                                     : take_plain(source, at, '\t', cells);
        end_cell(cells, start);
    }
    return at;
}

static size_t split_delimited(Source *source, size_t at, int separator, Cells *cells) {
    for (int lines = 0;; at++) {
        size_t start = cells->size;
        size_t end =
            take_quoted(source, skip_padding(source, at, separator), separator, &lines, cells);
        if (!end)
            cells->size = start;
        at = end ? end : take_plain(source, at, separator, cells);
        end_cell(cells, start);
        if (peek(source, at) != separator)
            return at;
    }
}

size_t split_row(Source *source, size_t offset, int separator, size_t most, Cells *cells) {
    cells->count = cells->size = 0;
    return next_line(source, separator == BLANKS
                                 ? split_words(source, offset, most, cells)
                                 : split_delimited(source, offset, separator, cells));
}

const char *cell_at(const Cells *cells, size_t index) {
    return index < cells->count ? cells->text + cells->starts[index] : "";
}

size_t filled_width(const Cells *cells) {
    size_t width = cells->count;
    while (width > 0 && !*cell_at(cells, width - 1))
        width--;
    return width;
}

void free_cells(Cells *cells) {
    free(cells->starts);
    free(cells->text);
}
