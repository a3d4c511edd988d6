/* ---- Pieces of text, read without regard to the locale ---- */
#ifndef GOSPA_CHEM_TEXT_H
#define GOSPA_CHEM_TEXT_H

#include "../core/base.h"
#include "api.h"

GOSPA_INLINE int gospa_is_digit(int c) {
    return c >= '0' && c <= '9';
}

GOSPA_INLINE int gospa_is_lower(int c) {
    return c >= 'a' && c <= 'z';
}

GOSPA_INLINE int gospa_is_upper(int c) {
    return c >= 'A' && c <= 'Z';
}

GOSPA_INLINE int gospa_is_space(int c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

GOSPA_INLINE int gospa_to_upper(int c) {
    return gospa_is_lower(c) ? c - 'a' + 'A' : c;
}

GOSPA_INLINE int gospa_to_lower(int c) {
    return gospa_is_upper(c) ? c - 'A' + 'a' : c;
}

GOSPA_INLINE gospa_text gospa_text_of(const char *start, size_t size) {
    gospa_text text = {start ? start : "", start ? size : 0};
    return text;
}

/* The byte at a place, or 0 past the end. */
GOSPA_INLINE int gospa_byte_at(gospa_text text, size_t at) {
    return at < text.size ? (unsigned char)text.start[at] : 0;
}

/* Up to `size` bytes from `from` on. */
GOSPA_INLINE gospa_text gospa_slice(gospa_text text, size_t from, size_t size) {
    from = GOSPA_MIN(from, text.size);
    text.start += from;
    text.size = GOSPA_MIN(size, text.size - from);
    return text;
}

GOSPA_INLINE gospa_text gospa_text_from(gospa_text text, size_t from) {
    return gospa_slice(text, from, text.size);
}

GOSPA_PRIVATE gospa_text gospa_trim(gospa_text text) {
    while (text.size > 0 && gospa_is_space(text.start[text.size - 1]))
        text.size--;
    while (text.size > 0 && gospa_is_space(text.start[0]))
        text = gospa_text_from(text, 1);
    return text;
}

GOSPA_INLINE int gospa_starts_with(gospa_text text, const char *prefix) {
    size_t size = strlen(prefix);
    return text.size >= size && memcmp(text.start, prefix, size) == 0;
}

GOSPA_INLINE int gospa_text_is(gospa_text text, const char *word) {
    return text.size == strlen(word) && gospa_starts_with(text, word);
}

/* Takes the next run of anything but white space from the front of `rest`. */
GOSPA_PRIVATE gospa_text gospa_take_word(gospa_text *rest) {
    size_t start = 0, end;
    gospa_text word;
    while (gospa_is_space(gospa_byte_at(*rest, start)))
        start++;
    for (end = start; end < rest->size && !gospa_is_space(rest->start[end]);)
        end++;
    word = gospa_slice(*rest, start, end - start);
    *rest = gospa_text_from(*rest, end);
    return word;
}

/* Whether the text is one of the words of a list. */
GOSPA_PRIVATE int gospa_is_one_of(gospa_text text, const char *list) {
    gospa_text rest = gospa_text_of(list, strlen(list));
    while (rest.size > 0) {
        gospa_text word = gospa_take_word(&rest);
        if (word.size == text.size && memcmp(word.start, text.start, text.size) == 0)
            return 1;
    }
    return 0;
}

/* The start of some input, made safe to put in a message. */
typedef struct gospa_quote {
    char text[20];
} gospa_quote;

GOSPA_PRIVATE const char *gospa_quote_text(gospa_text text, gospa_quote *quote) {
    size_t size = GOSPA_MIN(text.size, sizeof quote->text - 1);
    for (size_t i = 0; i < size; i++)
        quote->text[i] = (char)(text.start[i] >= ' ' && text.start[i] <= '~' ? text.start[i] : '?');
    quote->text[size] = 0;
    return quote->text;
}

#endif /* GOSPA_CHEM_TEXT_H */
