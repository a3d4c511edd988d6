/* ---- The container that every stored object uses ----

    file     8 bytes of magic, u64 length of the whole file, sections, u32 CRC-32 of all before it
    section  4 bytes of tag, u32 version, u64 length of the content, the content

Numbers are little-endian, and reals are IEEE 754. A reader skips sections that it does not know. */
#ifndef GOSPA_CORE_CONTAINER_H
#define GOSPA_CORE_CONTAINER_H

#include "call.h"

#define GOSPA_MAGIC "GOSPA\r\n\x1a" /* shows a transfer in text mode */
#define GOSPA_HEAD_BYTES 16         /* of a file, and of a section */
#define GOSPA_CHECKSUM_BYTES 4

GOSPA_PRIVATE uint32_t gospa_crc32(const unsigned char *bytes, size_t size) {
    uint32_t table[256], crc = 0xffffffffu;
    for (uint32_t i = 0; i < 256; i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xedb88320u : 0);
    }
    for (size_t i = 0; i < size; i++)
        crc = table[(crc ^ bytes[i]) & 0xff] ^ crc >> 8;
    return ~crc;
}

/* Counts every byte and stores those that fit, so one routine both measures and writes. */
typedef struct gospa_writer {
    unsigned char *bytes;
    size_t capacity;
    size_t size;
} gospa_writer;

GOSPA_PRIVATE void gospa_put_bytes(gospa_writer *writer, const void *bytes, size_t size) {
    if (size > 0 && size <= writer->capacity && writer->size <= writer->capacity - size)
        memcpy(writer->bytes + writer->size, bytes, size);
    writer->size += size;
}

/* The low `size` bytes of a number. */
GOSPA_PRIVATE void gospa_put_number(gospa_writer *writer, uint64_t number, size_t size) {
    unsigned char bytes[8];
    for (size_t i = 0; i < size; i++)
        bytes[i] = (unsigned char)(number >> 8 * i);
    gospa_put_bytes(writer, bytes, size);
}

GOSPA_PRIVATE void gospa_put_int(gospa_writer *writer, int number) {
    gospa_put_number(writer, (uint32_t)number, 4);
}

GOSPA_PRIVATE void gospa_put_doubles(gospa_writer *writer, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        gospa_put_number(writer, bits, 8);
    }
}

/* Fills in the length that ends the head which starts at `head`. */
GOSPA_PRIVATE void gospa_put_length(const gospa_writer *writer, size_t head, size_t length) {
    gospa_writer at_length = *writer;
    at_length.size = head + 8;
    gospa_put_number(&at_length, length, 8);
}

GOSPA_PRIVATE gospa_writer gospa_begin_file(void *buffer, size_t capacity) {
    gospa_writer writer = {(unsigned char *)buffer, buffer ? capacity : 0, 0};
    gospa_put_bytes(&writer, GOSPA_MAGIC, 8);
    gospa_put_number(&writer, 0, 8);
    return writer;
}

/* Returns what gospa_end_section needs. */
GOSPA_PRIVATE size_t gospa_begin_section(gospa_writer *writer, const char *tag, int version) {
    gospa_put_bytes(writer, tag, 4);
    gospa_put_int(writer, version);
    gospa_put_number(writer, 0, 8);
    return writer->size - GOSPA_HEAD_BYTES;
}

GOSPA_PRIVATE void gospa_end_section(const gospa_writer *writer, size_t head) {
    gospa_put_length(writer, head, writer->size - head - GOSPA_HEAD_BYTES);
}

/* Returns the size of the file, which is whole only if that is within the capacity. */
GOSPA_PRIVATE size_t gospa_end_file(gospa_writer *writer) {
    size_t size = writer->size + GOSPA_CHECKSUM_BYTES;
    if (size <= writer->capacity) {
        gospa_put_length(writer, 0, size);
        gospa_put_number(writer, gospa_crc32(writer->bytes, writer->size), GOSPA_CHECKSUM_BYTES);
    }
    return size;
}

/* Reading past the end fails the call and gives zeros, so a loader checks only before it uses a
   value as a size or an index. */
typedef struct gospa_reader {
    gospa_call *call;
    const unsigned char *bytes;
    size_t left;
} gospa_reader;

GOSPA_PRIVATE int gospa_damaged(const gospa_reader *reader, const char *what) {
    return gospa_fail(reader->call, GOSPA_ERROR_FORMAT, "the file is damaged: %s", what);
}

/* The next `size` bytes, or null. */
GOSPA_PRIVATE const unsigned char *gospa_get_bytes(gospa_reader *reader, uint64_t size) {
    const unsigned char *bytes = reader->bytes;
    if (size > reader->left) {
        gospa_damaged(reader, "a section ends too soon");
        reader->left = 0;
        return NULL;
    }
    reader->bytes += (size_t)size;
    reader->left -= (size_t)size;
    return bytes;
}

GOSPA_PRIVATE uint64_t gospa_get_number(gospa_reader *reader, size_t size) {
    const unsigned char *bytes = gospa_get_bytes(reader, size);
    uint64_t number = 0;
    for (size_t i = 0; bytes && i < size; i++)
        number |= (uint64_t)bytes[i] << 8 * i;
    return number;
}

/* An int from least to most; any other fails the call and gives `least`. */
GOSPA_PRIVATE int gospa_get_int(gospa_reader *reader, int least, int most) {
    int number = (int)(uint32_t)gospa_get_number(reader, 4);
    if (number >= least && number <= most)
        return number;
    gospa_damaged(reader, "a number is out of range");
    return least;
}

/* The count of the items that follow, each at least `item_bytes` long. It is never more than the
   section can hold, so a damaged file cannot ask for much more memory than its own size. */
GOSPA_PRIVATE int gospa_get_count(gospa_reader *reader, size_t item_bytes) {
    return gospa_get_int(reader, 0, (int)GOSPA_MIN(reader->left / item_bytes, (size_t)INT_MAX));
}

/* Finite doubles. Returns whether the call is still sound. */
GOSPA_PRIVATE int gospa_get_doubles(gospa_reader *reader, double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = gospa_get_number(reader, 8);
        memcpy(&values[i], &bits, sizeof bits);
    }
    if (!gospa_all_finite(values, count))
        return gospa_damaged(reader, "a number is NaN or infinite");
    return !gospa_failed(reader->call);
}

/* Checks the magic, the length and the checksum, and gives a reader over the sections. */
GOSPA_PRIVATE int gospa_open_file(gospa_call *call, const void *bytes, size_t size,
                                  gospa_reader *file) {
    gospa_reader reader = {call, (const unsigned char *)bytes, size};
    uint64_t length;
    if (!bytes || size == 0 || memcmp(bytes, GOSPA_MAGIC, GOSPA_MIN(size, 8)) != 0)
        return gospa_fail(call, GOSPA_ERROR_FORMAT, "this is not a file that gospa saved");
    if (size < GOSPA_HEAD_BYTES + GOSPA_CHECKSUM_BYTES)
        return gospa_damaged(&reader, "it is cut short");
    gospa_get_bytes(&reader, 8);
    length = gospa_get_number(&reader, 8);
    if (length != size)
        return gospa_damaged(&reader, length > size ? "it is cut short" : "bytes follow its end");
    *file = reader;
    file->left -= GOSPA_CHECKSUM_BYTES;
    gospa_get_bytes(&reader, file->left);
    if (gospa_get_number(&reader, GOSPA_CHECKSUM_BYTES) !=
        gospa_crc32((const unsigned char *)bytes, size - GOSPA_CHECKSUM_BYTES))
        return gospa_damaged(&reader, "its checksum does not match");
    return 1;
}

/* Gives a reader over the section with this tag, and returns its version. Returns 0 if there is
   none, which is no failure, or if it is damaged or newer than `newest`, which are. */
GOSPA_PRIVATE int gospa_find_section(gospa_reader file, const char *tag, int newest,
                                     gospa_reader *section) {
    while (file.left > 0) {
        const unsigned char *found = gospa_get_bytes(&file, 4);
        int version = gospa_get_int(&file, 1, INT_MAX);
        uint64_t length = gospa_get_number(&file, 8);
        const unsigned char *content = gospa_get_bytes(&file, length);
        if (!found || gospa_failed(file.call))
            return 0;
        if (memcmp(found, tag, 4) != 0)
            continue;
        if (version > newest)
            return gospa_fail(file.call, GOSPA_ERROR_UNSUPPORTED,
                              "the file is from a newer release of gospa: its section %.4s has "
                              "version %d, and this release reads up to %d",
                              tag, version, newest);
        section->call = file.call;
        section->bytes = content;
        section->left = (size_t)length;
        return version;
    }
    return 0;
}

#endif /* GOSPA_CORE_CONTAINER_H */
