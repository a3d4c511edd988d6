#include "input_number.h"

#include "alloc.h"
#include "reals.h"
#include "text.h"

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

/* The ASCII character for which a full-width one stands, from + to 9; otherwise 0. */
static int narrowed(const char *text) {
    int last = starts_with(text, "\xef\xbc") ? (unsigned char)text[2] : 0;
    return last >= 0x8b && last <= 0x99 ? last - 0x8b + '+' : 0;
}

/* Rewrites Unicode's minus, en dash and full-width digits, and blanks and apostrophes as ' '. */
static int simplify(const char *text, char *plain) {
    if (strlen(text) >= LONGEST_NUMBER)
        return 0;
    while (*text) {
        size_t blank = *text == '\'' ? 1 : blank_length(text);
        int minus = starts_with(text, "\xe2\x88\x92") || starts_with(text, "\xe2\x80\x93");
        int wide = minus ? '-' : narrowed(text);
        *plain++ = (char)(blank ? ' ' : wide ? wide : *text);
        text += blank ? blank : wide ? 3 : 1;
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

static int is_qualified(const char *text) {
    static const char *const signs[] = {"<",           ">", "~", "\xe2\x89\xa4", "\xe2\x89\xa5",
                                        "\xe2\x89\x88"};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (starts_with(text, signs[i]))
            return 1;
    return 0;
}

size_t qualifies(const char *name, const char *target) {
    static const char *const endings[] = {"relation", "qualifier", "operator", "modifier"};
    size_t closeness = 0;
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (!ends_with(name, endings[i]))
            continue;
        char *stem = bare_name(name), *bare_target = bare_name(target);
        stem[strlen(stem) - strlen(endings[i])] = '\0';
        closeness = strstr(bare_target, stem) ? 1 + strlen(stem) : 0;
        free(stem);
        free(bare_target);
    }
    return closeness;
}

/* ChEMBL writes the sign between apostrophes. */
char *with_qualifier(const char *qualifier, const char *value) {
    qualifier += *qualifier == '\'';
    if (!is_qualified(qualifier) || is_missing(value, 0))
        return copy_text(value);
    return format_text("%.*s %s", (int)strcspn(qualifier, "'"), qualifier, value);
}

const char *parse_number(const char *text, DecimalMark mark, double *value) {
    double with_point = 0, with_comma = 0;
    int point = read_with_mark(text, MARK_POINT, &with_point);
    int comma = read_with_mark(text, MARK_COMMA, &with_comma);
    if (!point && !comma)
        return is_qualified(text)
                   ? "is a limit or an estimate: write a plain number or leave it empty"
                   : "is not a plain number";
    if (point && comma && with_point != with_comma && mark == MARK_UNKNOWN)
        return "may hold thousands or decimals: say which with --decimal point or --decimal comma";
    *value = !comma || (point && mark == MARK_POINT) ? with_point : with_comma;
    return is_finite(*value) ? NULL : "is too large";
}
