/* ---- The container, for hosts ---- */
#ifndef GOSPA_CORE_FILE_H
#define GOSPA_CORE_FILE_H

#include "container.h"
#include "file_api.h"

GOSPA_API size_t gospa_sections_save(const gospa_section *sections, size_t count, void *buffer,
                                     size_t capacity) {
    gospa_writer writer = gospa_begin_file(buffer, capacity);
    for (size_t i = 0; i < count; i++) {
        size_t head = gospa_begin_section(&writer, sections[i].tag, sections[i].version);
        gospa_put_bytes(&writer, sections[i].data, sections[i].size);
        gospa_end_section(&writer, head);
    }
    return gospa_end_file(&writer);
}

GOSPA_API gospa_status gospa_sections_find(const void *bytes, size_t size, gospa_section *sections,
                                           size_t count, gospa_error *error) {
    gospa_call call;
    gospa_reader file;
    gospa_begin(&call, NULL, error);
    if (!gospa_open_file(&call, bytes, size, &file))
        return gospa_end(&call);
    for (size_t i = 0; i < count; i++) {
        gospa_reader found = {NULL, NULL, 0};
        if (!sections || !sections[i].tag || strlen(sections[i].tag) != 4) {
            gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "a section's tag has four characters");
            break;
        }
        sections[i].version =
            gospa_find_section(file, sections[i].tag, sections[i].version, &found);
        sections[i].data = found.bytes;
        sections[i].size = found.left;
    }
    return gospa_end(&call);
}

#endif /* GOSPA_CORE_FILE_H */
