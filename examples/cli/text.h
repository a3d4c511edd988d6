/* Comparing and trimming text. Only ASCII letters have a case; other bytes pass through. */
#ifndef TEXT_H
#define TEXT_H

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

int starts_with(const char *text, const char *start);

/* These four ignore letter case. */
int compare_words(const char *a, const char *b);
int same_word(const char *a, const char *b);
int ends_with(const char *text, const char *ending);
int contains_word(const char *text, const char *word);

/* These two also ignore spaces and underscores, so that "Log S" and "log_s" are "logS". The caller
   frees a bare name. */
int same_name(const char *a, const char *b);
char *bare_name(const char *name);

/* The bytes in the blank that starts the text, or 0. Unicode's no-break, thin and zero-width
   spaces count, since they come along when text is copied from a page. */
size_t blank_length(const char *text);

/* Cuts the blanks off both ends, in place, and returns the new start. */
char *trim(char *text);

/* Appends a name in quotes to a list for a message. The list starts as null; the caller frees it.
 */
char *append_name(char *list, const char *name);

#define MOST_NAMES_LISTED 60

#endif
