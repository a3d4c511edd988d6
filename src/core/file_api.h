/* ==== Files ======================================================================================

Everything that gospa saves is a container of tagged sections with a checksum, the same on every
platform. A host can use it too, to keep several saved objects and its own data in one file.

Each function that saves returns the size of the file and cannot fail. The file is in `buffer` if
that size is at most `capacity`, so call it with a null buffer first to learn the size. */
#ifndef GOSPA_CORE_FILE_API_H
#define GOSPA_CORE_FILE_API_H

#include "api.h"

typedef struct gospa_section {
    const char *tag; /* four characters; the library's own tags are in capitals */
    int version;     /* of the content's layout, from 1 */
    const void *data;
    size_t size;
    uint64_t reserved[2];
} gospa_section;

GOSPA_API size_t gospa_sections_save(const gospa_section *sections, size_t count, void *buffer,
                                     size_t capacity);

/* Checks a file and finds sections in it. Set each one's tag, and its version to the newest that
   you can read. Each gets its stored version, and data that points into `bytes`; one that is absent
   gets version 0 and null. A newer one is GOSPA_ERROR_UNSUPPORTED. */
GOSPA_API gospa_status gospa_sections_find(const void *bytes, size_t size, gospa_section *sections,
                                           size_t count, gospa_error *error);

#endif /* GOSPA_CORE_FILE_API_H */
