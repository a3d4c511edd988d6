/* ---- Hashing and seeded random numbers (SplitMix64). Saved models depend on these bits. ---- */
#ifndef GOSPA_CORE_RANDOM_H
#define GOSPA_CORE_RANDOM_H

#include "base.h"

#define GOSPA_GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

GOSPA_INLINE uint64_t gospa_scramble(uint64_t bits) {
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

/* The hash of a sequence, extended by one value. */
GOSPA_INLINE uint64_t gospa_hash(uint64_t hash, uint64_t value) {
    return gospa_scramble((hash + 1) * GOSPA_GOLDEN_RATIO + value);
}

/* `state` starts as the seed. */
GOSPA_INLINE uint64_t gospa_random(uint64_t *state) {
    return gospa_scramble(*state += GOSPA_GOLDEN_RATIO);
}

GOSPA_INLINE size_t gospa_random_below(uint64_t *state, size_t count) {
    return (size_t)(gospa_random(state) % count);
}

/* Uniform on [0, 1). */
GOSPA_INLINE double gospa_random_unit(uint64_t *state) {
    return (double)(gospa_random(state) >> 11) / 9007199254740992.0;
}

#endif /* GOSPA_CORE_RANDOM_H */
