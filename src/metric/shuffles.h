/* ---- The operations across lanes that the first-order solver needs ----

gospa_vpick gives each lane the number of a vector that its pick names, and gospa_vpick2 does so
from two vectors. GOSPA_PICKS says how many a set of lanes can pick from: none, if portable.
gospa_vsum4 and gospa_vmax4 reduce four vectors to four numbers. */
#ifndef GOSPA_METRIC_SHUFFLES_H
#define GOSPA_METRIC_SHUFFLES_H

#include "../core/lanes.h"

#define GOSPA_PICKS ((int)GOSPA_KERNEL(GOSPA_PICKS))
#define gospa_picks GOSPA_KERNEL(gospa_picks)
#define gospa_vpicks GOSPA_KERNEL(gospa_vpicks)
#define gospa_vpick GOSPA_KERNEL(gospa_vpick)
#define gospa_vpick2 GOSPA_KERNEL(gospa_vpick2)
#define gospa_vsum4 GOSPA_KERNEL(gospa_vsum4)
#define gospa_vmax4 GOSPA_KERNEL(gospa_vmax4)

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */
#define GOSPA_LANE_PICKS(set, vectors, type, load, from_one, from_two)                             \
    enum {                                                                                         \
        GOSPA_PICKS_##set = vectors                                                                \
    };                                                                                             \
    typedef type gospa_picks_##set;                                                                \
    GOSPA_LANE_FUNCTION(set, type, gospa_vpicks)(const int *at) {                                  \
        return load;                                                                               \
    }                                                                                              \
    GOSPA_LANE_FUNCTION(set, gospa_vec_##set, gospa_vpick)(gospa_vec_##set a, type picks) {        \
        (void)picks;                                                                               \
        return from_one;                                                                           \
    }                                                                                              \
    GOSPA_LANE_FUNCTION(set, gospa_vec_##set, gospa_vpick2)                                        \
    (gospa_vec_##set a, gospa_vec_##set b, type picks) {                                           \
        (void)b, (void)picks;                                                                      \
        return from_two;                                                                           \
    }

#define GOSPA_LANE_FOLDS(set, fold)                                                                \
    GOSPA_LANE_FUNCTION(set, void, gospa_vsum4)                                                    \
    (const gospa_vec_##set *v, gospa_real_##set *out){fold(set, add)} GOSPA_LANE_FUNCTION(         \
        set, void, gospa_vmax4)(const gospa_vec_##set *v, gospa_real_##set *out) {                 \
        fold(set, max)                                                                             \
    }

#define GOSPA_PLAIN_add(a, b) ((a) + (b))
#define GOSPA_PLAIN_max(a, b) GOSPA_MAX(a, b)
#define GOSPA_PLAIN_FOLD(set, op)                                                                  \
    for (int k = 0; k < 4; k++) {                                                                  \
        gospa_real_##set lane[GOSPA_WIDTH_##set];                                                  \
        gospa_vstore_##set(lane, v[k]);                                                            \
        out[k] = lane[0];                                                                          \
        for (int i = 1; i < GOSPA_WIDTH_##set; i++)                                                \
            out[k] = GOSPA_PLAIN_##op(out[k], lane[i]);                                            \
    }

/* Leaves in each four lanes of `four` one partial result for each vector. */
#define GOSPA_X86_FOLD(set, op, shuffle)                                                           \
    gospa_vec_##set ab =                                                                           \
        gospa_v##op##_##set(shuffle(v[0], v[1], 0x44), shuffle(v[0], v[1], 0xee));                 \
    gospa_vec_##set cd =                                                                           \
        gospa_v##op##_##set(shuffle(v[2], v[3], 0x44), shuffle(v[2], v[3], 0xee));                 \
    gospa_vec_##set four = gospa_v##op##_##set(shuffle(ab, cd, 0x88), shuffle(ab, cd, 0xdd));
#define GOSPA_STORE_HALVES(op, eight)                                                              \
    _mm_storeu_ps(out,                                                                             \
                  _mm_##op##_ps(_mm256_castps256_ps128(eight), _mm256_extractf128_ps(eight, 1)));
#define GOSPA_SSE_FOLD(set, op) GOSPA_X86_FOLD(set, op, _mm_shuffle_ps) _mm_storeu_ps(out, four);
#define GOSPA_AVX2_FOLD(set, op)                                                                   \
    GOSPA_X86_FOLD(set, op, _mm256_shuffle_ps) GOSPA_STORE_HALVES(op, four)
#define GOSPA_SHUFFLE_512(a, b, which) _mm512_maskz_shuffle_ps(0xffff, a, b, which)
#define GOSPA_AVX512_FOLD(set, op)                                                                 \
    GOSPA_X86_FOLD(set, op, GOSPA_SHUFFLE_512)                                                     \
    __m256 eight = _mm256_##op##_ps(_mm512_maskz_extractf32x8_ps(0xff, four, 0),                   \
                                    _mm512_maskz_extractf32x8_ps(0xff, four, 1));                  \
    GOSPA_STORE_HALVES(op, eight)
#define GOSPA_NEON_FOLD(set, op)                                                                   \
    vst1q_f32(out, vp##op##q_f32(vp##op##q_f32(v[0], v[1]), vp##op##q_f32(v[2], v[3])));
/* NOLINTEND(bugprone-macro-parentheses) */

GOSPA_LANE_PICKS(portable_f32, 0, const int *, at, a, a)
GOSPA_LANE_PICKS(portable_f64, 0, const int *, at, a, a)
GOSPA_LANE_FOLDS(portable_f64, GOSPA_PLAIN_FOLD)
#if defined(GOSPA_X86) && (defined(__GNUC__) || defined(__clang__))
GOSPA_LANE_FOLDS(portable_f32, GOSPA_SSE_FOLD)
#else
GOSPA_LANE_FOLDS(portable_f32, GOSPA_PLAIN_FOLD)
#endif

#if defined(GOSPA_X86)
GOSPA_LANE_PICKS(narrow_f32, 1, __m256i, _mm256_loadu_si256((const __m256i *)(const void *)at),
                 _mm256_permutevar8x32_ps(a, picks), a)
GOSPA_LANE_FOLDS(narrow_f32, GOSPA_AVX2_FOLD)
GOSPA_LANE_PICKS(wide_f32, 2, __m512i, _mm512_loadu_si512(at),
                 _mm512_maskz_permutexvar_ps(0xffff, picks, a), _mm512_permutex2var_ps(a, picks, b))
GOSPA_LANE_FOLDS(wide_f32, GOSPA_AVX512_FOLD)
#elif defined(GOSPA_NEON)
/* A table look-up moves bytes, so pick k becomes bytes 4k to 4k + 3. */
GOSPA_LANE_PICKS(narrow_f32, 1, uint8x16_t,
                 vreinterpretq_u8_s32(vmlaq_n_s32(vdupq_n_s32(0x03020100), vld1q_s32(at),
                                                  0x04040404)),
                 vreinterpretq_f32_u8(vqtbl1q_u8(vreinterpretq_u8_f32(a), picks)), a)
GOSPA_LANE_FOLDS(narrow_f32, GOSPA_NEON_FOLD)
#endif

#endif /* GOSPA_METRIC_SHUFFLES_H */
