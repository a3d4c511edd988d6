/* Little-endian numbers, for files that are the same on every platform. */
#ifndef BYTES_H
#define BYTES_H

#include <stdint.h>
#include <string.h>

static inline void store_number(unsigned char *bytes, uint64_t number, size_t size) {
    for (size_t i = 0; i < size; i++)
        bytes[i] = (unsigned char)(number >> 8 * i);
}

static inline uint64_t load_number(const unsigned char *bytes, size_t size) {
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number |= (uint64_t)bytes[i] << 8 * i;
    return number;
}

static inline uint64_t bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline double load_double(const unsigned char *bytes) {
    uint64_t bits = load_number(bytes, 8);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

#endif
