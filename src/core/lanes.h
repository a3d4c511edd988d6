/* ---- Vectors of floats and doubles, so that a kernel is written once for every width ----

A kernel is an .inc template, included once for each set of lanes with GOSPA_LANES defined as the
set's name: portable, narrow (AVX2 or NEON) or wide (AVX-512), then _f32 or _f64. It names its
functions GOSPA_KERNEL(name), marks them GOSPA_TARGET, and uses gospa_real, gospa_vec, GOSPA_WIDTH
and the gospa_v operations. Loads and stores need no alignment. GOSPA_PICK then chooses at run time.

The portable lanes need no run-time check: plain numbers, one lane wide, or under GCC and Clang on
x86-64 the 16-byte vectors that every such machine has. */
#ifndef GOSPA_CORE_LANES_H
#define GOSPA_CORE_LANES_H

#include "call.h"

#define GOSPA_PASTE_NOW(a, b) a##b
#define GOSPA_PASTE(a, b) GOSPA_PASTE_NOW(a, b)
#define GOSPA_KERNEL(name) GOSPA_PASTE(name##_, GOSPA_LANES)
#define GOSPA_TARGET GOSPA_KERNEL(GOSPA_TARGET)
#define GOSPA_WIDTH ((int)GOSPA_KERNEL(GOSPA_WIDTH))
#define gospa_real GOSPA_KERNEL(gospa_real)
#define gospa_vec GOSPA_KERNEL(gospa_vec)
#define gospa_vload GOSPA_KERNEL(gospa_vload)
#define gospa_vstore GOSPA_KERNEL(gospa_vstore)
#define gospa_vset GOSPA_KERNEL(gospa_vset)
#define gospa_vadd GOSPA_KERNEL(gospa_vadd)
#define gospa_vsub GOSPA_KERNEL(gospa_vsub)
#define gospa_vmul GOSPA_KERNEL(gospa_vmul)
#define gospa_vdiv GOSPA_KERNEL(gospa_vdiv)
#define gospa_vmin GOSPA_KERNEL(gospa_vmin)
#define gospa_vmax GOSPA_KERNEL(gospa_vmax)
#define gospa_vfma GOSPA_KERNEL(gospa_vfma)   /* a * b + c */
#define gospa_vfnma GOSPA_KERNEL(gospa_vfnma) /* c - a * b */
#define gospa_vsum GOSPA_KERNEL(gospa_vsum)   /* of the lanes */

#if defined(__GNUC__) || defined(__clang__)
#define GOSPA_USES(instructions) __attribute__((target(instructions)))
#else
#define GOSPA_USES(instructions)
#endif

#if defined(GOSPA_SANITIZED)
#define GOSPA_UNROLL
#elif defined(__clang__)
#define GOSPA_UNROLL _Pragma("unroll")
#elif defined(__GNUC__) && __GNUC__ >= 8
#define GOSPA_UNROLL _Pragma("GCC unroll 32")
#else
#define GOSPA_UNROLL
#endif

#if defined(GOSPA_NO_SIMD) || defined(__TINYC__)
#elif defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#define GOSPA_X86
#define GOSPA_HAS_NARROW
#define GOSPA_HAS_WIDE
#elif defined(__aarch64__) || defined(_M_ARM64)
#define GOSPA_NEON
#define GOSPA_HAS_NARROW
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */
#define GOSPA_LANE_TYPES(set, real, vec)                                                           \
    typedef real gospa_real_##set;                                                                 \
    typedef vec gospa_vec_##set;                                                                   \
    enum {                                                                                         \
        GOSPA_WIDTH_##set = sizeof(vec) / sizeof(real)                                             \
    };
#define GOSPA_LANE_FUNCTION(set, type, name) GOSPA_TARGET_##set GOSPA_INLINE type name##_##set
#define GOSPA_LANE_BINARY(set, vec, name, result)                                                  \
    GOSPA_TARGET_##set GOSPA_INLINE vec name##_##set(vec a, vec b) {                               \
        return result;                                                                             \
    }
#define GOSPA_LANE_TERNARY(set, vec, name, result)                                                 \
    GOSPA_TARGET_##set GOSPA_INLINE vec name##_##set(vec a, vec b, vec c) {                        \
        return result;                                                                             \
    }
#define GOSPA_LANE_MEMORY(set, real, vec, load, store, broadcast)                                  \
    GOSPA_LANE_TYPES(set, real, vec)                                                               \
    GOSPA_LANE_FUNCTION(set, vec, gospa_vload)(const real *at) {                                   \
        vec a;                                                                                     \
        load;                                                                                      \
        return a;                                                                                  \
    }                                                                                              \
    GOSPA_LANE_FUNCTION(set, void, gospa_vstore)(real * at, vec a) {                               \
        store;                                                                                     \
    }                                                                                              \
    GOSPA_LANE_FUNCTION(set, vec, gospa_vset)(real x) {                                            \
        return broadcast;                                                                          \
    }                                                                                              \
    GOSPA_LANE_FUNCTION(set, real, gospa_vsum)(vec a) {                                            \
        real lane[GOSPA_WIDTH_##set];                                                              \
        gospa_vstore_##set(lane, a);                                                               \
        GOSPA_UNROLL for (int half = GOSPA_WIDTH_##set / 2; half > 0; half /= 2) {                 \
            for (int i = 0; i < half; i++)                                                         \
                lane[i] += lane[i + half];                                                         \
        }                                                                                          \
        return lane[0];                                                                            \
    }
#define GOSPA_LANE_INTRINSICS(set, vec, before, after)                                             \
    GOSPA_LANE_BINARY(set, vec, gospa_vadd, before##add##after(a, b))                              \
    GOSPA_LANE_BINARY(set, vec, gospa_vsub, before##sub##after(a, b))                              \
    GOSPA_LANE_BINARY(set, vec, gospa_vmul, before##mul##after(a, b))                              \
    GOSPA_LANE_BINARY(set, vec, gospa_vdiv, before##div##after(a, b))

#define GOSPA_PORTABLE_LANES(set, real, vec, broadcast, least, most)                               \
    GOSPA_LANE_MEMORY(set, real, vec, memcpy(&a, at, sizeof a), memcpy(at, &a, sizeof a),          \
                      broadcast)                                                                   \
    GOSPA_LANE_BINARY(set, vec, gospa_vadd, a + b)                                                 \
    GOSPA_LANE_BINARY(set, vec, gospa_vsub, a - b)                                                 \
    GOSPA_LANE_BINARY(set, vec, gospa_vmul, (a) * (b))                                             \
    GOSPA_LANE_BINARY(set, vec, gospa_vdiv, a / b)                                                 \
    GOSPA_LANE_BINARY(set, vec, gospa_vmin, least)                                                 \
    GOSPA_LANE_BINARY(set, vec, gospa_vmax, most)                                                  \
    GOSPA_LANE_TERNARY(set, vec, gospa_vfma, (a) * (b) + c)                                        \
    GOSPA_LANE_TERNARY(set, vec, gospa_vfnma, c - (a) * (b))

#define GOSPA_TARGET_portable_f32
#define GOSPA_TARGET_portable_f64
#if defined(GOSPA_X86)
#include <immintrin.h>
#endif
#if defined(GOSPA_X86) && (defined(__GNUC__) || defined(__clang__))
GOSPA_PORTABLE_LANES(portable_f32, float, __m128, _mm_set1_ps(x), _mm_min_ps(a, b),
                     _mm_max_ps(a, b))
GOSPA_PORTABLE_LANES(portable_f64, double, __m128d, _mm_set1_pd(x), _mm_min_pd(a, b),
                     _mm_max_pd(a, b))
#else
GOSPA_PORTABLE_LANES(portable_f32, float, float, x, GOSPA_MIN(a, b), GOSPA_MAX(a, b))
GOSPA_PORTABLE_LANES(portable_f64, double, double, x, GOSPA_MIN(a, b), GOSPA_MAX(a, b))
#endif

#if defined(GOSPA_X86)
#define GOSPA_TARGET_narrow_f32 GOSPA_USES("avx2,fma")
#define GOSPA_TARGET_narrow_f64 GOSPA_TARGET_narrow_f32
#define GOSPA_TARGET_wide_f32 GOSPA_USES("avx2,fma,avx512f,avx512dq,avx512vl")
#define GOSPA_TARGET_wide_f64 GOSPA_TARGET_wide_f32
#define GOSPA_X86_LANES(set, real, vec, mm, kind, least, most)                                     \
    GOSPA_LANE_MEMORY(set, real, vec, a = mm##loadu##kind(at), mm##storeu##kind(at, a),            \
                      mm##set1##kind(x))                                                           \
    GOSPA_LANE_INTRINSICS(set, vec, mm, kind)                                                      \
    GOSPA_LANE_BINARY(set, vec, gospa_vmin, least)                                                 \
    GOSPA_LANE_BINARY(set, vec, gospa_vmax, most)                                                  \
    GOSPA_LANE_TERNARY(set, vec, gospa_vfma, mm##fmadd##kind(a, b, c))                             \
    GOSPA_LANE_TERNARY(set, vec, gospa_vfnma, mm##fnmadd##kind(a, b, c))
GOSPA_X86_LANES(narrow_f32, float, __m256, _mm256_, _ps, _mm256_min_ps(a, b), _mm256_max_ps(a, b))
GOSPA_X86_LANES(narrow_f64, double, __m256d, _mm256_, _pd, _mm256_min_pd(a, b), _mm256_max_pd(a, b))
/* The masked forms give the same instructions, without g++ 12's false "uninitialized" warning. */
GOSPA_X86_LANES(wide_f32, float, __m512, _mm512_, _ps, _mm512_maskz_min_ps(0xffff, a, b),
                _mm512_maskz_max_ps(0xffff, a, b))
GOSPA_X86_LANES(wide_f64, double, __m512d, _mm512_, _pd, _mm512_maskz_min_pd(0xff, a, b),
                _mm512_maskz_max_pd(0xff, a, b))
#elif defined(GOSPA_NEON)
#include <arm_neon.h>
#define GOSPA_TARGET_narrow_f32
#define GOSPA_TARGET_narrow_f64
#define GOSPA_NEON_LANES(set, real, vec, kind)                                                     \
    GOSPA_LANE_MEMORY(set, real, vec, a = vld1q##kind(at), vst1q##kind(at, a), vdupq_n##kind(x))   \
    GOSPA_LANE_INTRINSICS(set, vec, v, q##kind)                                                    \
    GOSPA_LANE_BINARY(set, vec, gospa_vmin, vminq##kind(a, b))                                     \
    GOSPA_LANE_BINARY(set, vec, gospa_vmax, vmaxq##kind(a, b))                                     \
    GOSPA_LANE_TERNARY(set, vec, gospa_vfma, vfmaq##kind(c, a, b))                                 \
    GOSPA_LANE_TERNARY(set, vec, gospa_vfnma, vfmsq##kind(c, a, b))
GOSPA_NEON_LANES(narrow_f32, float, float32x4_t, _f32)
GOSPA_NEON_LANES(narrow_f64, double, float64x2_t, _f64)
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

/* The best instructions that both the processor and the operating system support. */
GOSPA_PRIVATE gospa_vectors gospa_machine_vectors(void) {
#if defined(GOSPA_X86) && defined(_MSC_VER)
    int basic[4], extended[4];
    unsigned long long saved; /* the registers that the system saves */
    __cpuid(basic, 1);
    if ((basic[2] & 0x18001000) != 0x18001000) /* FMA, OSXSAVE, AVX */
        return GOSPA_VECTORS_PORTABLE;
    __cpuidex(extended, 7, 0);
    saved = _xgetbv(0);
    if ((saved & 0x06) != 0x06 || !(extended[1] & 0x20)) /* AVX2 */
        return GOSPA_VECTORS_PORTABLE;
    if ((saved & 0xe0) != 0xe0 || ((unsigned)extended[1] & 0x80030000u) != 0x80030000u)
        return GOSPA_VECTORS_AVX2; /* no AVX-512 F, DQ and VL */
    return GOSPA_VECTORS_AVX512;
#elif defined(GOSPA_X86)
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return GOSPA_VECTORS_PORTABLE;
    if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512dq") ||
        !__builtin_cpu_supports("avx512vl"))
        return GOSPA_VECTORS_AVX2;
    return GOSPA_VECTORS_AVX512;
#elif defined(GOSPA_NEON)
    return GOSPA_VECTORS_NEON;
#else
    return GOSPA_VECTORS_PORTABLE;
#endif
}

/* The instructions that this call uses; never GOSPA_VECTORS_BEST. */
GOSPA_PRIVATE gospa_vectors gospa_call_vectors(const gospa_call *call) {
    gospa_vectors wanted = call->context.vectors, best = gospa_machine_vectors();
    if (wanted == GOSPA_VECTORS_BEST || wanted >= best)
        return best;
    return wanted == GOSPA_VECTORS_AVX2 ? wanted : GOSPA_VECTORS_PORTABLE;
}

/* The instance of kernel `name` for these instructions; `real` is f32 or f64. */
#if defined(GOSPA_HAS_WIDE)
#define GOSPA_PICK(vectors, name, real)                                                            \
    ((vectors) == GOSPA_VECTORS_AVX512 ? name##_wide_##real                                        \
     : (vectors) == GOSPA_VECTORS_AVX2 ? name##_narrow_##real                                      \
                                       : name##_portable_##real)
#elif defined(GOSPA_HAS_NARROW)
#define GOSPA_PICK(vectors, name, real)                                                            \
    ((vectors) == GOSPA_VECTORS_NEON ? name##_narrow_##real : name##_portable_##real)
#else
#define GOSPA_PICK(vectors, name, real) ((void)(vectors), name##_portable_##real)
#endif

#endif /* GOSPA_CORE_LANES_H */
