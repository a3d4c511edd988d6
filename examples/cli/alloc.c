#include "alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void *present(void *memory, size_t count, size_t size) {
    if (!memory)
        fail("out of memory: %.0f MB more were needed", (double)count * (double)size / 1e6 + 0.5);
    return memory;
}

void *allocate(size_t count, size_t size) {
    return present(calloc(count ? count : 1, size ? size : 1), count, size);
}

double *allocate_matrix(size_t rows, size_t columns) {
    return allocate(rows, columns * sizeof(double));
}

void *grow(void *items, size_t *capacity, size_t needed, size_t size) {
    if (items && needed <= *capacity)
        return items;
    *capacity = needed > 2 * *capacity ? needed : 2 * *capacity + 1;
    return present(*capacity > SIZE_MAX / 2 / size ? NULL : realloc(items, *capacity * size),
                   *capacity, size);
}

char *copy_span(const char *text, size_t length) {
    return memcpy(allocate(length + 1, 1), text, length);
}

char *copy_text(const char *text) {
    return copy_span(text, strlen(text));
}

char *format_text(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = allocate(size, 1);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}
