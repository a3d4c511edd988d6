/* Memory that is there or stops the program. Release it with free. */
#ifndef ALLOC_H
#define ALLOC_H

#include "messages.h"

#include <stdlib.h>

/* Zeroed, and never null, even for a count of 0. */
void *allocate(size_t count, size_t size);
double *allocate_matrix(size_t rows, size_t columns);

/* Gives an array room for `needed` items, at least doubling `capacity` when it must grow. */
void *grow(void *items, size_t *capacity, size_t needed, size_t size);

char *copy_text(const char *text);
char *copy_span(const char *text, size_t length);
LIKE_PRINTF(1) char *format_text(const char *format, ...);

#endif
