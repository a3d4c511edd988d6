#include "output.h"

#include "messages.h"
#include "platform.h"
#include "reals.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

NO_RETURN static void fail_to_write(const Output *output) {
    fail("cannot write %s: %s", output->name, strerror(errno));
}

Output open_output(const char *path) {
    Output output = {stdout, "to standard output", 0};
    if (!path || strcmp(path, "-") == 0)
        return output;
    PathKind kind = path_kind(path);
    if (kind == PATH_FOLDER)
        fail("cannot write %s: it is a folder", path);
    output.name = path;
    output.is_draft = kind != PATH_DEVICE;
    output.file = output.is_draft ? open_draft(path) : open_file(path, "wb");
    if (!output.file)
        fail_to_write(&output);
    return output;
}

Output open_binary_output(const char *path) {
    Output output = open_output(path);
    if (is_terminal(output.file))
        fail_usage("the result is binary, and no use on a terminal: give -o FILE");
    return output;
}

void check_output(const Output *output) {
    if (ferror(output->file))
        fail_to_write(output);
}

void close_output(Output *output) {
    show_status_line("");
    fflush(output->file);
    check_output(output);
    if (output->is_draft ? !publish_draft(output->file)
                         : output->file != stdout && fclose(output->file) != 0)
        fail_to_write(output);
    output->file = NULL;
}

/* A signed number, such as the class -1, is no formula. */
static int looks_like_formula(const char *text) {
    text += strspn(text, " \t\r\n");
    if (*text == '+' || *text == '-')
        return text[1 + strspn(text + 1, "0123456789.")] != '\0';
    return *text == '=' || *text == '@';
}

void put_text(FILE *file, const char *text) {
    int quoted = strpbrk(text, ",;\t\"\r\n") != NULL;
    if (quoted)
        putc('"', file);
    if (looks_like_formula(text))
        putc('\'', file);
    for (; *text; text++) {
        if (*text == '"')
            putc('"', file);
        putc(*text, file);
    }
    if (quoted)
        putc('"', file);
}

void put_text_cell(FILE *file, const char *text) {
    putc(',', file);
    put_text(file, text);
}

/* The bytes in the character of UTF-8 that starts the text, or 0 if XML would not take it. */
static size_t character_length(const unsigned char *text) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (*text < 0x80)
        return 1;
    size_t length = *text < 0xc0 || *text >= 0xf8 ? 0 : *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : 4;
    uint32_t code = *text & 0x7fu >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fu);
    }
    int is_barred = (code >= 0xd800 && code < 0xe000) || code == 0xfffe || code == 0xffff;
    return code >= least[length] && code < 0x110000 && !is_barred ? length : 0;
}

/* One byte that is not UTF-8 would make a whole SVG file unreadable. */
void put_markup(FILE *file, const char *text) {
    for (size_t length; *text; text += length ? length : 1) {
        length = character_length((const unsigned char *)text);
        if (length == 0)
            fputs("&#65533;", file);
        else if (strchr("<>&\"'", *text))
            fprintf(file, "&#%d;", *text);
        else
            fwrite((unsigned char)*text < ' ' ? " " : text, 1, length, file);
    }
}

/* Writes backwards from `end` a magnitude that needs no exponent, and returns the start. Returns
   null for any other, and for one so near a tie that the product's rounding could decide it. */
static char *format_plainly(char *end, double magnitude, int digits) {
    static const double powers[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    int decimals = digits + 3;
    if (digits > DISTANCE_DIGITS || !(magnitude >= 1e-4))
        return NULL;
    while (decimals > 0 && magnitude * powers[decimals] >= powers[digits])
        decimals--;
    double scaled = magnitude * powers[decimals];
    if (decimals == 0)
        return NULL;
    uint64_t whole = (uint64_t)(scaled + 0.5);
    if (fabs(scaled - (double)whole) > 0.499)
        return NULL;
    for (; decimals > 0 && whole % 10 == 0; decimals--)
        whole /= 10;
    for (; whole > 0 || decimals >= 0; whole /= 10) {
        *--end = (char)('0' + whole % 10);
        if (--decimals == 0)
            *--end = '.';
    }
    return end;
}

static void put_led_number(FILE *file, const char *lead, double value, int digits) {
    char text[32], *end = text + sizeof text, *start = format_plainly(end, fabs(value), digits);
    if (!start) {
        fprintf(file, "%s%.*g", lead, digits, value == 0 ? 0 : value);
        return;
    }
    if (value < 0)
        *--start = '-';
    if (*lead)
        *--start = *lead;
    fwrite(start, 1, (size_t)(end - start), file);
}

void put_number(FILE *file, double value, int digits) {
    put_led_number(file, "", value, digits);
}

void put_number_cell(FILE *file, double value, int digits) {
    if (is_nan(value))
        putc(',', file);
    else
        put_led_number(file, ",", value, digits);
}

void put_bound_cell(FILE *file, double value, int upward) {
    char text[32];
    snprintf(text, sizeof text, "%.*e", DISTANCE_DIGITS - 1, value);
    double printed = strtod(text, NULL);
    if (upward ? printed < value : printed > value) {
        double last_place = pow(10, strtod(strchr(text, 'e') + 1, NULL) - (DISTANCE_DIGITS - 1));
        printed += upward ? last_place : -last_place;
    }
    put_number_cell(file, printed, DISTANCE_DIGITS);
}

void put_empty_cells(FILE *file, int count) {
    while (count-- > 0)
        putc(',', file);
}
