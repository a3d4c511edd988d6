/* ---- The frame of an SD file: lines, records, titles and data fields ----

Landmarks are found by their look and not by their line number, so that a blank line too many or too
few costs nothing, and a damaged record does not hide the start of the next. */
#ifndef GOSPA_CHEM_SD_H
#define GOSPA_CHEM_SD_H

#include "text.h"

#define GOSPA_HEADER_LINES 3 /* title, program and comment, above the counts line */

/* Takes the first line, with its LF, CR or CR LF, from `rest`, and returns it without. */
GOSPA_PRIVATE gospa_text gospa_take_line(gospa_text *rest) {
    size_t size = 0;
    gospa_text line;
    while (size < rest->size && rest->start[size] != '\n' && rest->start[size] != '\r')
        size++;
    line = gospa_slice(*rest, 0, size);
    size += gospa_byte_at(*rest, size) == '\r' && gospa_byte_at(*rest, size + 1) == '\n';
    *rest = gospa_text_from(*rest, size + 1);
    return line;
}

GOSPA_PRIVATE gospa_text gospa_skip_byte_order_mark(gospa_text text) {
    return gospa_starts_with(text, "\xef\xbb\xbf") ? gospa_text_from(text, 3) : text;
}

/* Reads a whole number of up to nine digits, padded or not. A blank field is 0. */
GOSPA_PRIVATE int gospa_parse_int(gospa_text field, int *number) {
    int sign;
    field = gospa_trim(field);
    sign = gospa_byte_at(field, 0);
    if (field.size > 1 && (sign == '-' || sign == '+'))
        field = gospa_text_from(field, 1);
    *number = 0;
    for (size_t i = 0; i < field.size; i++) {
        if (i == 9 || !gospa_is_digit(field.start[i]))
            return 0;
        *number = 10 * *number + field.start[i] - '0';
    }
    *number *= sign == '-' ? -1 : 1;
    return 1;
}

/* Whether a line starts with two numbers of three columns each, as counts and bond lines do. */
GOSPA_PRIVATE int gospa_parse_pair(gospa_text line, int *first, int *second) {
    return gospa_trim(gospa_slice(line, 3, 3)).size > 0 &&
           gospa_parse_int(gospa_slice(line, 0, 3), first) &&
           gospa_parse_int(gospa_slice(line, 3, 3), second) && *first >= 0 && *second >= 0;
}

/* 2000 or 3000 for a counts line with a version tag, and 0 for any other line. */
GOSPA_PRIVATE int gospa_tagged_version(gospa_text line) {
    gospa_text trimmed = gospa_trim(line), tag = gospa_text_from(trimmed, trimmed.size - 5);
    int atoms, bonds;
    if (gospa_to_upper(gospa_byte_at(tag, 0)) != 'V' || !gospa_parse_pair(line, &atoms, &bonds))
        return 0;
    tag = gospa_text_from(tag, 1);
    return gospa_text_is(tag, "2000") ? 2000 : gospa_text_is(tag, "3000") ? 3000 : 0;
}

GOSPA_PRIVATE int gospa_ends_record(gospa_text line) {
    return gospa_text_is(gospa_trim(line), "$$$$");
}

GOSPA_PRIVATE int gospa_ends_table(gospa_text line) {
    return gospa_byte_at(line, 0) == 'M' &&
           gospa_text_is(gospa_trim(gospa_text_from(line, 1)), "END");
}

/* Whether a line opens a data field: "> <name>" and "> DT12" do, and the value ">1000" does not. */
GOSPA_PRIVATE int gospa_parse_field_header(gospa_text line, gospa_text *name) {
    size_t left = 0, right = line.size;
    if (gospa_byte_at(line, 0) != '>')
        return 0;
    while (left < right && line.start[left] != '<')
        left++;
    while (left < right && line.start[right - 1] != '>')
        right--;
    if (left < right) {
        *name = gospa_trim(gospa_slice(line, left + 1, right - left - 2));
        return 1;
    }
    line = gospa_text_from(line, 1);
    *name = gospa_take_word(&line);
    return gospa_starts_with(*name, "DT") && gospa_is_digit(gospa_byte_at(*name, 2));
}

typedef struct gospa_header {
    gospa_text counts; /* empty if there is no counts line */
    gospa_text rest;   /* of the record, after it */
    size_t lines;      /* above it */
} gospa_header;

/* Without a tag, a counts line is known by the line of an atom, or the table's end, below it. */
GOSPA_PRIVATE gospa_header gospa_find_header(gospa_text record) {
    gospa_header header;
    int written = 0, atoms, bonds;
    header.rest = gospa_skip_byte_order_mark(record);
    for (header.lines = 0; header.rest.size > 0 && written <= GOSPA_HEADER_LINES; header.lines++) {
        gospa_text below, next;
        header.counts = gospa_take_line(&header.rest);
        below = header.rest;
        next = gospa_take_line(&below);
        if (gospa_tagged_version(header.counts) ||
            (gospa_parse_pair(header.counts, &atoms, &bonds) &&
             (gospa_ends_table(next) || (next.size > 31 && next.start[5] == '.'))))
            return header;
        if (gospa_ends_record(header.counts))
            break;
        written += gospa_trim(header.counts).size > 0;
    }
    header.counts.size = 0;
    header.rest = record;
    header.lines = GOSPA_HEADER_LINES;
    return header;
}

/* A record also ends where a second molfile starts, as when files are joined with no $$$$ between
   them, unless that molfile is the value of a data field. */
GOSPA_API size_t gospa_sd_record_size(const char *text, size_t size, int is_last) {
    gospa_text whole = gospa_text_of(text, size), rest = gospa_skip_byte_order_mark(whole), name;
    size_t starts[GOSPA_HEADER_LINES + 1] = {0}; /* of the last lines, in a ring */
    size_t field_line = 0, table_end = 0;
    if (is_last && gospa_trim(rest).size == 0)
        return 0;
    for (size_t number = 1; rest.size > 0; number++) {
        gospa_text line;
        starts[number % GOSPA_COUNT_OF(starts)] = whole.size - rest.size;
        line = gospa_take_line(&rest);
        if (!is_last && rest.size == 0 && whole.start[whole.size - 1] != '\n')
            return 0;
        if (gospa_ends_record(line))
            return whole.size - rest.size;
        if (gospa_parse_field_header(line, &name)) {
            field_line = number;
        } else if (gospa_ends_table(line)) {
            table_end = whole.size - rest.size;
        } else if (gospa_tagged_version(line)) {
            if (table_end && (!field_line || number - field_line > GOSPA_HEADER_LINES + 1))
                return GOSPA_MAX(starts[(number + 1) % GOSPA_COUNT_OF(starts)], table_end);
            table_end = whole.size - rest.size;
        }
    }
    return is_last ? whole.size : 0;
}

GOSPA_PRIVATE gospa_text gospa_first_record(const char *text, size_t size) {
    return gospa_text_of(text, gospa_sd_record_size(text, size, 1));
}

GOSPA_API gospa_text gospa_sd_title(const char *record, size_t size) {
    gospa_text rest = gospa_skip_byte_order_mark(gospa_text_of(record, size));
    size_t above = gospa_find_header(rest).lines;
    gospa_text line = gospa_take_line(&rest);
    /* With a line missing, an indented first line is the program's and not a title. */
    int untitled = above == 0 || (above < GOSPA_HEADER_LINES && gospa_starts_with(line, "  "));
    for (; above > GOSPA_HEADER_LINES && gospa_trim(line).size == 0; above--)
        line = gospa_take_line(&rest);
    return untitled || gospa_ends_record(line) ? gospa_slice(line, 0, 0) : gospa_trim(line);
}

/* A value runs to the next header or the record's end, whatever blank lines it has or lacks. */
GOSPA_API size_t gospa_sd_fields(const char *record, size_t size, gospa_sd_field *fields,
                                 size_t capacity) {
    gospa_text rest = gospa_find_header(gospa_first_record(record, size)).rest, name;
    gospa_sd_field *field = NULL;
    size_t count = 0;
    while (rest.size > 0) {
        gospa_text line = gospa_take_line(&rest);
        if (gospa_ends_record(line))
            break;
        if (gospa_parse_field_header(line, &name)) {
            field = fields && count < capacity ? &fields[count] : NULL;
            count++;
            if (!field)
                continue;
            memset(field, 0, sizeof *field);
            field->name = name;
            field->value = gospa_slice(rest, 0, 0);
        } else if (field && (line = gospa_trim(line)).size > 0) {
            if (field->value.size == 0)
                field->value = line;
            field->value.size = (size_t)(line.start - field->value.start) + line.size;
        }
    }
    return count;
}

#endif /* GOSPA_CHEM_SD_H */
