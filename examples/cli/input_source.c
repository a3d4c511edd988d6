#include "input_source.h"

#include "alloc.h"
#include "platform.h"
#include "text.h"

#include <errno.h>
#include <string.h>

#define READ_BYTES 65536
#define SAVED_MAGIC "GOSPA\r\n\x1a"

static FILE *open_to_read(const char *path) {
    if (strcmp(path, "-") == 0)
        return stdin;
    if (path_kind(path) == PATH_FOLDER)
        fail("cannot read %s: it is a folder", path);
    FILE *file = open_file(path, "rb");
    if (!file)
        fail("cannot read %s: %s", path, strerror(errno));
    return file;
}

static int read_more(Source *source) {
    if (feof(source->file))
        return 0;
    if (source->start > 0)
        memmove(source->buffer, source->buffer + source->start, source->end - source->start);
    source->end -= source->start;
    source->start = 0;
    source->buffer = grow(source->buffer, &source->capacity, source->end + READ_BYTES, 1);
    size_t size = fread(source->buffer + source->end, 1, READ_BYTES, source->file);
    if (ferror(source->file))
        fail("cannot read %s: %s", source->name, strerror(errno));
    source->end += size;
    source->taken += (int64_t)size;
    return size > 0;
}

size_t look_ahead(Source *source, size_t size) {
    while (source->end - source->start < size && read_more(source))
        if (source->end > MOST_RECORD_BYTES + READ_BYTES)
            fail("%s, line %zu: a line or record is longer than the limit of %zu MB", source->name,
                 source->line, MOST_RECORD_BYTES >> 20);
    return source->end - source->start;
}

static int begins(Source *source, const char *bytes) {
    size_t size = strlen(bytes);
    return look_ahead(source, size) >= size && memcmp(source->buffer, bytes, size) == 0;
}

static const char *refusal(Source *source) {
    if (begins(source, "\xff\xfe") || begins(source, "\xfe\xff") || peek(source, 0) == 0 ||
        (peek(source, 1) == 0 && peek(source, 3) == 0))
        return "this is UTF-16 text; open it in a spreadsheet and save it as \"CSV UTF-8\"";
    if (begins(source, "PK\x03\x04") || begins(source, "\xd0\xcf\x11\xe0"))
        return "this is a workbook (.xlsx, .xls, .ods) or a zip file; open it in a spreadsheet and "
               "save the sheet as \"CSV UTF-8\"";
    if (begins(source, "\x1f\x8b"))
        return "this is compressed; unpack it, or pipe it in: gzip -dc FILE | gospa ... -";
    if (begins(source, SAVED_MAGIC))
        return "this is a model or a file of distances, where molecules were expected";
    return NULL;
}

const char *start_source(Source *source, const char *name, FILE *file) {
    *source = (Source){.name = name, .file = file, .file_size = file_size(file), .line = 1};
    const char *cause = refusal(source);
    if (begins(source, "\xef\xbb\xbf"))
        consume(source, 3);
    return cause;
}

const char *open_source(Source *source, const char *path) {
    FILE *file = open_to_read(path);
    return start_source(source, file == stdin ? "standard input" : path, file);
}

void close_source(Source *source) {
    if (source->file != stdin)
        fclose(source->file);
    free(source->buffer);
}

size_t next_line(Source *source, size_t offset) {
    while (!ends_line(peek(source, offset)))
        offset++;
    if (peek(source, offset) == '\r' && peek(source, offset + 1) == '\n')
        offset++;
    return offset + (peek(source, offset) != EOF);
}

void consume(Source *source, size_t size) {
    const char *text = source->buffer + source->start;
    for (size_t i = 0; i < size; i++)
        source->line += text[i] == '\r' || (text[i] == '\n' && (i == 0 || text[i - 1] != '\r'));
    source->start += size;
}

double fraction_read(const Source *source) {
    double consumed = (double)source->taken - (double)(source->end - source->start);
    return consumed <= (double)source->file_size && consumed > 0
               ? consumed / (double)source->file_size
               : 0;
}

static void *read_if_it_begins(const char *path, const char *beginning, size_t *size) {
    Source source = {.name = path, .file = open_to_read(path)};
    if (read_more(&source) && begins(&source, beginning))
        while (read_more(&source))
            continue;
    void *bytes = source.buffer;
    *size = source.end;
    source.buffer = NULL;
    close_source(&source);
    return bytes;
}

void *read_whole_file(const char *path, size_t *size) {
    return read_if_it_begins(path, "", size);
}

void *read_saved_file(const char *path, size_t *size) {
    return read_if_it_begins(path, SAVED_MAGIC, size);
}
