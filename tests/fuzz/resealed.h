/* Gives a file of one section the lengths and the checksum that match whatever it now holds. */
#ifndef RESEALED_H
#define RESEALED_H

#include "gospa.h"

#include <stdlib.h>

#define BEFORE_CONTENT 32
#define AFTER_CONTENT 4

/* As long as the input, or null if that is too short. The caller frees it. */
static inline void *resealed(const char *tag, const uint8_t *bytes, size_t size) {
    if (size < BEFORE_CONTENT + AFTER_CONTENT)
        return NULL;
    gospa_section section = {
        tag, 1, bytes + BEFORE_CONTENT, size - BEFORE_CONTENT - AFTER_CONTENT, {0}};
    void *file = malloc(size);
    gospa_sections_save(&section, 1, file, size);
    return file;
}

#endif
