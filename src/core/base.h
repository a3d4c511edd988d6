/* ---- Compiler differences, and the smallest helpers ---- */
#ifndef GOSPA_CORE_BASE_H
#define GOSPA_CORE_BASE_H

#include "api.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* AddressSanitizer would take minutes to compile the kernels inlined and unrolled. */
#if defined(__SANITIZE_ADDRESS__)
#define GOSPA_SANITIZED
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define GOSPA_SANITIZED
#endif
#endif

#if defined(GOSPA_SANITIZED) && defined(__GNUC__)
#define GOSPA_INLINE static inline __attribute__((unused))
#elif defined(__GNUC__) || defined(__clang__)
#define GOSPA_INLINE static inline __attribute__((always_inline, unused))
#elif defined(_MSC_VER)
#define GOSPA_INLINE static __forceinline
#else
#define GOSPA_INLINE static inline
#endif

#if defined(__GNUC__) && !defined(_WIN32)
#define GOSPA_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#else
#define GOSPA_PRINTF(format_at)
#endif

#define GOSPA_MIN(a, b) ((a) < (b) ? (a) : (b))
#define GOSPA_MAX(a, b) ((a) > (b) ? (a) : (b))
#define GOSPA_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define GOSPA_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* By the bits, so that a host's -ffast-math cannot remove the check. */
GOSPA_INLINE int gospa_is_finite(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (bits >> 52 & 0x7ff) != 0x7ff;
}

GOSPA_PRIVATE int gospa_all_finite(const double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!gospa_is_finite(values[i]))
            return 0;
    return 1;
}

/* a * b, or SIZE_MAX if that overflows: an allocation of that size is then refused. */
GOSPA_INLINE size_t gospa_product(size_t a, size_t b) {
    return b != 0 && a > SIZE_MAX / b ? SIZE_MAX : a * b;
}

GOSPA_INLINE size_t gospa_round_up(size_t value, size_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

/* Atomic operations on a long. A compiler that has none runs everything on one thread. */
#if defined(__GNUC__) || defined(__clang__)
#define GOSPA_HAS_ATOMICS 1
#define GOSPA_ATOMIC_LOAD(at) __atomic_load_n(at, __ATOMIC_ACQUIRE)
#define GOSPA_ATOMIC_SWAP(at, value) __atomic_exchange_n(at, value, __ATOMIC_ACQ_REL)
#define GOSPA_ATOMIC_ADD(at, value) __atomic_add_fetch(at, value, __ATOMIC_ACQ_REL)
#elif defined(_MSC_VER)
#include <intrin.h>
#define GOSPA_HAS_ATOMICS 1
#define GOSPA_ATOMIC_LOAD(at) _InterlockedOr(at, 0)
#define GOSPA_ATOMIC_SWAP(at, value) _InterlockedExchange(at, value)
#define GOSPA_ATOMIC_ADD(at, value) (_InterlockedExchangeAdd(at, value) + (value))
#else
#define GOSPA_HAS_ATOMICS 0
#define GOSPA_ATOMIC_LOAD(at) (*(at))
#define GOSPA_ATOMIC_SWAP(at, value) gospa_plain_swap(at, value)
#define GOSPA_ATOMIC_ADD(at, value) (*(at) += (value))
GOSPA_INLINE long gospa_plain_swap(long *at, long value) {
    long old = *at;
    *at = value;
    return old;
}
#endif

#endif /* GOSPA_CORE_BASE_H */
