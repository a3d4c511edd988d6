/* The content of a section of a model file: little-endian numbers and texts, one after another. */
#ifndef PACKING_H
#define PACKING_H

#include "messages.h"

/* Starts as all zeros. The caller frees the bytes. */
typedef struct Packer {
    unsigned char *bytes;
    size_t size, capacity;
} Packer;

void pack_int(Packer *packer, int number);
void pack_bits(Packer *packer, uint64_t bits);
void pack_double(Packer *packer, double number);
void pack_text(Packer *packer, const char *text);

/* Writes a size, and returns room for so many bytes. */
void *pack_room(Packer *packer, size_t size);

/* Whatever is missing, out of range or not finite stops the program. */
typedef struct Unpacker {
    const char *path;
    const unsigned char *bytes;
    size_t left;
} Unpacker;

NO_RETURN void fail_damaged(const Unpacker *unpacker);

int unpack_int(Unpacker *unpacker, int least, int most);
uint64_t unpack_bits(Unpacker *unpacker);
double unpack_double(Unpacker *unpacker);
char *unpack_text(Unpacker *unpacker); /* the caller frees it */
const void *unpack_room(Unpacker *unpacker, size_t *size);

/* A count of items, each at least `item_size` long, that the bytes left can hold. */
size_t unpack_count(Unpacker *unpacker, size_t item_size);

#endif
