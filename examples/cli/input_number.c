#include "input_number.h"

#include "reals.h"
#include "text.h"

#include <stdlib.h>
#include <string.h>

#define LONGEST_NUMBER 400
#define DIGITS "0123456789"

int is_missing(const char *text, int is_class) {
    static const char *const always[] = {"",     "NA",  "N/A",  "#N/A", "<NA>",
                                         "n.a.", "NaN", "null", "?"};
    static const char *const as_number[] = {
        "-",    "--",  "---", "\xe2\x80\x93", "\xe2\x80\x94", ".",       "ND",
        "n.d.", "n/d", "NT",  "n.t.",         "none",         "missing", "-nan"};
    for (size_t i = 0; i < COUNT_OF(always); i++)
        if (same_word(text, always[i]))
            return 1;
    for (size_t i = 0; !is_class && i < COUNT_OF(as_number); i++)
        if (same_word(text, as_number[i]))
            return 1;
    return 0;
}

/* Rewrites the Unicode minus and en dash as '-', and blanks and apostrophes as ' '. */
static int simplify(const char *text, char *plain) {
    if (strlen(text) >= LONGEST_NUMBER)
        return 0;
    while (*text) {
        size_t blank = *text == '\'' ? 1 : blank_length(text);
        int minus = starts_with(text, "\xe2\x88\x92") || starts_with(text, "\xe2\x80\x93");
        *plain++ = (char)(blank ? ' ' : minus ? '-' : *text);
        text += blank ? blank : minus ? 3 : 1;
    }
    *plain = '\0';
    return 1;
}

/* Reads a number under one decimal mark. Thousands may be set off by the other mark or by blanks,
   in groups of exactly three after a first group that does not start with 0. */
static int read_with_mark(const char *text, DecimalMark mark, double *value) {
    char plain[LONGEST_NUMBER], bare[LONGEST_NUMBER], *end;
    if (!simplify(text, plain))
        return 0;
    size_t sign = *plain == '-' || *plain == '+', first_group = strspn(plain + sign, DIGITS);
    size_t at = sign + first_group, size = at;
    char grouping = (char)(plain[at] == ' ' ? ' ' : mark == MARK_POINT ? ',' : '.');
    memcpy(bare, plain, size);
    if (first_group >= 1 && first_group <= 3 && plain[sign] != '0')
        for (; plain[at] == grouping && strspn(plain + at + 1, DIGITS) == 3; at += 4, size += 3)
            memcpy(bare + size, plain + at + 1, 3);
    if (plain[at] == (char)mark) {
        bare[size++] = '.';
        at++;
    }
    if (plain[at + strspn(plain + at, DIGITS "eE+-")] != '\0')
        return 0;
    memcpy(bare + size, plain + at, strlen(plain + at) + 1);
    *value = strtod(bare, &end);
    return end != bare && *end == '\0';
}

DecimalMark mark_shown(const char *text) {
    double value;
    int point = read_with_mark(text, MARK_POINT, &value);
    int comma = read_with_mark(text, MARK_COMMA, &value);
    return point == comma ? MARK_UNKNOWN : point ? MARK_POINT : MARK_COMMA;
}

static const char *why_not_a_number(const char *text) {
    static const char *const qualifiers[] = {
        "<", ">", "~", "\xe2\x89\xa4", "\xe2\x89\xa5", "\xe2\x89\x88"};
    for (size_t i = 0; i < COUNT_OF(qualifiers); i++)
        if (starts_with(text, qualifiers[i]))
            return "is a limit or an estimate: write a plain number or leave it empty";
    return "is not a plain number";
}

const char *parse_number(const char *text, DecimalMark mark, double *value) {
    double with_point = 0, with_comma = 0;
    int point = read_with_mark(text, MARK_POINT, &with_point);
    int comma = read_with_mark(text, MARK_COMMA, &with_comma);
    if (!point && !comma)
        return why_not_a_number(text);
    if (point && comma && with_point != with_comma && mark == MARK_UNKNOWN)
        return "may hold thousands or decimals: say which with --decimal point or --decimal comma";
    *value = !comma || (point && mark == MARK_POINT) ? with_point : with_comma;
    return is_finite(*value) ? NULL : "is too large";
}
