/* A text file, read once from start to end through a buffer that grows only as a record needs. */
#ifndef INPUT_SOURCE_H
#define INPUT_SOURCE_H

#include <stdint.h>
#include <stdio.h>

#define MOST_RECORD_BYTES ((size_t)16 << 20) /* in a line, a table's row or an SD record */

typedef struct Source {
    const char *name;
    FILE *file;
    int64_t file_size, taken; /* the size is -1 for a pipe */

    char *buffer; /* the unread text runs from `start` to `end` */
    size_t start, end, capacity;
    size_t line; /* at `start`, from 1 */
} Source;

/* "-" is standard input. Returns null, or why the file is no text that gospa reads. */
const char *open_source(Source *source, const char *path);
const char *start_source(Source *source, const char *name, FILE *file);
void close_source(Source *source);

/* Reads on until at least `size` bytes are unread or the file ends, and returns how many are. */
size_t look_ahead(Source *source, size_t size);

/* The byte at an offset into the unread text, or EOF. */
static inline int peek(Source *source, size_t offset) {
    if (offset >= source->end - source->start && look_ahead(source, offset + 1) <= offset)
        return EOF;
    return (unsigned char)source->buffer[source->start + offset];
}

static inline int ends_line(int byte) {
    return byte == '\n' || byte == '\r' || byte == EOF;
}

/* The offset of the line after the one that holds `offset`. Lines end in LF, CRLF or CR. */
size_t next_line(Source *source, size_t offset);

void consume(Source *source, size_t size);

/* How much of the file is consumed, or 0 if that is not known. */
double fraction_read(const Source *source);

/* The whole of any file. The caller frees it. */
void *read_whole_file(const char *path, size_t *size);

/* The same for a file that gospa saved. Of any other, such as a library given in a model's place,
   only the start is read: enough for the loader to say what is wrong. */
void *read_saved_file(const char *path, size_t *size);

#endif
