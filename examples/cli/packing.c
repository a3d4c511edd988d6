#include "packing.h"

#include "alloc.h"
#include "bytes.h"
#include "reals.h"

static unsigned char *extend(Packer *packer, size_t size) {
    packer->bytes = grow(packer->bytes, &packer->capacity, packer->size + size, 1);
    packer->size += size;
    return packer->bytes + packer->size - size;
}

void pack_int(Packer *packer, int number) {
    store_number(extend(packer, 4), (uint32_t)number, 4);
}

void pack_bits(Packer *packer, uint64_t bits) {
    store_number(extend(packer, 8), bits, 8);
}

void pack_double(Packer *packer, double number) {
    pack_bits(packer, bits_of(number));
}

void *pack_room(Packer *packer, size_t size) {
    pack_bits(packer, size);
    return extend(packer, size);
}

void pack_text(Packer *packer, const char *text) {
    size_t length = strlen(text);
    memcpy(pack_room(packer, length), text, length);
}

void fail_damaged(const Unpacker *unpacker) {
    fail("%s: the file is damaged: its parts do not agree", unpacker->path);
}

static const unsigned char *take(Unpacker *unpacker, size_t size) {
    if (size > unpacker->left)
        fail_damaged(unpacker);
    unpacker->bytes += size;
    unpacker->left -= size;
    return unpacker->bytes - size;
}

int unpack_int(Unpacker *unpacker, int least, int most) {
    int number = (int)(uint32_t)load_number(take(unpacker, 4), 4);
    if (number < least || number > most)
        fail_damaged(unpacker);
    return number;
}

uint64_t unpack_bits(Unpacker *unpacker) {
    return load_number(take(unpacker, 8), 8);
}

double unpack_double(Unpacker *unpacker) {
    double number = load_double(take(unpacker, 8));
    if (!is_finite(number))
        fail_damaged(unpacker);
    return number;
}

size_t unpack_count(Unpacker *unpacker, size_t item_size) {
    uint64_t count = unpack_bits(unpacker);
    if (count > unpacker->left / item_size)
        fail_damaged(unpacker);
    return (size_t)count;
}

const void *unpack_room(Unpacker *unpacker, size_t *size) {
    *size = unpack_count(unpacker, 1);
    return take(unpacker, *size);
}

char *unpack_text(Unpacker *unpacker) {
    size_t length;
    const char *text = unpack_room(unpacker, &length);
    return copy_span(text, length);
}
