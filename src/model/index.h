/* ---- One molecule's counts against those of many, through an inverted index ---- */
#ifndef GOSPA_MODEL_INDEX_H
#define GOSPA_MODEL_INDEX_H

#include "features.h"

typedef struct gospa_posting {
    uint32_t id;
    uint32_t molecule;
    float value;
} gospa_posting;

/* Each family's features, hashed into buckets of their own, in the order of their molecules. */
typedef struct gospa_index {
    const gospa_profile *profiles;
    size_t buckets; /* for each family; a power of two */
    size_t *start;
    gospa_posting *postings;
} gospa_index;

GOSPA_INLINE size_t gospa_bucket(const gospa_index *index, int family, uint32_t id) {
    return (size_t)family * index->buckets + (id & (index->buckets - 1));
}

/* Counts each bucket's features, two places on, or else stores them. */
GOSPA_PRIVATE void gospa_post_features(gospa_index *index, size_t count, int stores) {
    for (size_t i = 0; i < count; i++) {
        const gospa_profile *profile = &index->profiles[i];
        for (int family = 0; family < GOSPA_FAMILIES; family++)
            for (int at = profile->start[family]; at < profile->start[family + 1]; at++) {
                gospa_feature feature = profile->features[at];
                gospa_posting posting = {feature.id, (uint32_t)i, feature.value};
                size_t *start = index->start + gospa_bucket(index, family, feature.id);
                if (stores)
                    index->postings[start[1]++] = posting;
                else
                    start[2]++;
            }
    }
}

/* Indexes the first `count` of its profiles afresh. It has room for all their features, and for
   GOSPA_FAMILIES * buckets + 2 starts. */
GOSPA_PRIVATE void gospa_index_fill(gospa_index *index, size_t count) {
    size_t last = GOSPA_FAMILIES * index->buckets + 1;
    memset(index->start, 0, (last + 1) * sizeof *index->start);
    gospa_post_features(index, count, 0);
    for (size_t bucket = 0; bucket < last; bucket++)
        index->start[bucket + 1] += index->start[bucket];
    gospa_post_features(index, count, 1);
}

/* The index points at the profiles. */
GOSPA_PRIVATE int gospa_index_new(gospa_call *call, gospa_arena *arena,
                                  const gospa_profile *profiles, size_t count, gospa_index *index) {
    size_t features = 0;
    for (size_t i = 0; i < count; i++)
        features += (size_t)profiles[i].start[GOSPA_FAMILIES];
    index->profiles = profiles;
    index->buckets = 1024;
    while (index->buckets < 8 * count)
        index->buckets *= 2;
    index->start = GOSPA_NEW(call, arena, size_t, GOSPA_FAMILIES * index->buckets + 2);
    index->postings = GOSPA_NEW(call, arena, gospa_posting, features);
    if (!index->start || !index->postings)
        return 0;
    gospa_index_fill(index, count);
    return 1;
}

/* One family's dot products with the first `count` molecules. Each is summed in order of id, as
   the profile's own square was, so equal profiles are exactly 0 apart. */
GOSPA_PRIVATE void gospa_index_products(const gospa_index *index, const gospa_profile *profile,
                                        int family, size_t count, double *products) {
    memset(products, 0, count * sizeof *products);
    for (int at = profile->start[family]; at < profile->start[family + 1]; at++) {
        gospa_feature feature = profile->features[at];
        const size_t *start = index->start + gospa_bucket(index, family, feature.id);
        const gospa_posting *posting = index->postings + start[0];
        const gospa_posting *end = index->postings + start[1];
        for (; posting < end && posting->molecule < count; posting++)
            if (posting->id == feature.id)
                products[posting->molecule] += (double)feature.value * posting->value;
    }
}

/* What the kernel reads of two molecules' counts: for groups their dot product, for environments
   their Tanimoto similarity, and for the other families their squared Euclidean distance. */
GOSPA_INLINE float gospa_compare_family(int family, double product, double x_square,
                                        double y_square) {
    double squares = x_square + y_square;
    if (family == GOSPA_GROUPS)
        return (float)product;
    if (family == GOSPA_ENVIRONMENTS)
        return squares > 0 ? (float)(product / (squares - product)) : 1.0f;
    return (float)GOSPA_MAX(squares - 2 * product, 0.0);
}

/* gospa_compare_family with each of the first `count` molecules. `products` is room for as many. */
GOSPA_PRIVATE void gospa_index_compare(const gospa_index *index, const gospa_profile *profile,
                                       int family, size_t count, double *products, float *row) {
    gospa_index_products(index, profile, family, count, products);
    for (size_t j = 0; j < count; j++)
        row[j] = gospa_compare_family(family, products[j], profile->square[family],
                                      index->profiles[j].square[family]);
}

#endif /* GOSPA_MODEL_INDEX_H */
