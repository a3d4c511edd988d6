#include "text.h"

#include "alloc.h"

#include <string.h>

static int lower(char letter) {
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : (unsigned char)letter;
}

int starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

int compare_words(const char *a, const char *b) {
    while (*a && lower(*a) == lower(*b)) {
        a++;
        b++;
    }
    return lower(*a) - lower(*b);
}

int same_word(const char *a, const char *b) {
    return compare_words(a, b) == 0;
}

int ends_with(const char *text, const char *ending) {
    size_t length = strlen(text), ending_length = strlen(ending);
    return length >= ending_length && same_word(text + length - ending_length, ending);
}

int contains_word(const char *text, const char *word) {
    for (; *text; text++) {
        size_t i = 0;
        while (word[i] && lower(text[i]) == lower(word[i]))
            i++;
        if (!word[i])
            return 1;
    }
    return 0;
}

static const char *skip_gaps(const char *name) {
    return name + strspn(name, " _");
}

int same_name(const char *a, const char *b) {
    for (a = skip_gaps(a), b = skip_gaps(b); *a && lower(*a) == lower(*b); b = skip_gaps(b + 1))
        a = skip_gaps(a + 1);
    return !*a && !*b;
}

char *bare_name(const char *name) {
    char *bare = allocate(strlen(name) + 1, 1), *end = bare;
    for (name = skip_gaps(name); *name; name = skip_gaps(name + 1))
        *end++ = (char)lower(*name);
    return bare;
}

size_t blank_length(const char *text) {
    static const char *const wide_blanks[] = {"\xc2\xa0",     "\xe2\x80\x89", "\xe2\x80\x8b",
                                              "\xe2\x80\xaf", "\xe3\x80\x80", "\xef\xbb\xbf"};
    if ((unsigned char)*text < 0x80)
        return *text == ' ' || *text == '\t' || *text == '\n' || *text == '\r';
    for (size_t i = 0; i < COUNT_OF(wide_blanks); i++)
        if (starts_with(text, wide_blanks[i]))
            return strlen(wide_blanks[i]);
    return 0;
}

char *trim(char *text) {
    size_t blank;
    while ((blank = blank_length(text)) > 0)
        text += blank;
    char *end = text;
    for (char *at = text; *at; at += blank ? blank : 1) {
        blank = blank_length(at);
        if (!blank)
            end = at + 1;
    }
    *end = '\0';
    return text;
}

char *append_name(char *list, const char *name) {
    char *longer = format_text("%s%s'%.80s'", list ? list : "", list ? ", " : "", name);
    free(list);
    return longer;
}
