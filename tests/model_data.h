/* Molecules for the tests of models, each a core with two substituents, and a made-up property. */
#ifndef MODEL_DATA_H
#define MODEL_DATA_H

#include "host.h"

#define MOST_SAMPLES 512

typedef struct fragment {
    const char *smiles;
    double share; /* of the property */
} fragment;

static const fragment heads[] = {{"C", 0.5},  {"CC", 1.0},      {"O", -0.7},   {"N", -1.2},
                                 {"Cl", 0.7}, {"OC(=O)", -0.3}, {"N#C", -0.6}, {"FC(F)(F)", 0.9}};
static const fragment cores[] = {{"c1ccc(cc1)", 2.0}, {"c1ccc(nc1)", 0.7}, {"C1CCC(CC1)", 3.0},
                                 {"CC", 1.0},         {"c1ccc(s1)", 1.8},  {"CCOCC", 0.8},
                                 {"C(C)C=C", 1.7},    {"C1CCN(CC1)C", 1.2}};
static const fragment tails[] = {{"", 0},      {"CCC", 1.5},     {"CO", -1.0},  {"Br", 0.9},
                                 {"OC", -0.1}, {"C(N)=O", -1.5}, {"C=O", -0.6}, {"N(C)C", 0.2}};

typedef struct samples {
    size_t count;
    char smiles[MOST_SAMPLES][40];
    gospa_molecule *molecules[MOST_SAMPLES];
    double values[MOST_SAMPLES];
    const char *ids[MOST_SAMPLES];
    const char *classes[MOST_SAMPLES]; /* low, middle or high */
} samples;

static inline gospa_molecule *molecule_of(const char *smiles) {
    gospa_molecule *molecule = NULL;
    CHECK(gospa_molecule_from_smiles(NULL, smiles, &molecule, NULL) == GOSPA_OK);
    return molecule;
}

/* Distinct molecules in a scattered order. The values have noise of about this deviation. */
static inline samples *make_samples(size_t count, double noise) {
    samples *made = (samples *)calloc(1, sizeof *made);
    uint64_t state = 7;
    if (!made)
        abort();
    made->count = count;
    for (size_t i = 0; i < count; i++) {
        size_t code = (i * 203 + 11) % MOST_SAMPLES;
        fragment head = heads[code % 8], core = cores[code / 8 % 8], tail = tails[code / 64];
        double value = head.share + core.share + tail.share + 0.3 * head.share * tail.share;
        snprintf(made->smiles[i], sizeof made->smiles[i], "%s%s%s", head.smiles, core.smiles,
                 tail.smiles);
        made->molecules[i] = molecule_of(made->smiles[i]);
        made->ids[i] = made->smiles[i];
        made->classes[i] = value < 0.7 ? "low" : value < 2 ? "middle" : "high";
        for (int k = 0; k < 3; k++)
            value += noise * (2 * random_unit(&state) - 1);
        made->values[i] = value;
    }
    return made;
}

static inline void free_samples(samples *made) {
    for (size_t i = 0; i < made->count; i++)
        gospa_molecule_free(made->molecules[i]);
    free(made);
}

static inline gospa_measurements values_of(const samples *made, size_t first, size_t count) {
    gospa_measurements data;
    memset(&data, 0, sizeof data);
    data.count = count;
    data.molecules = made->molecules + first;
    data.values = made->values + first;
    data.ids = made->ids + first;
    return data;
}

static inline gospa_measurements classes_of(const samples *made, size_t first, size_t count) {
    gospa_measurements data = values_of(made, first, count);
    data.values = NULL;
    data.classes = made->classes + first;
    return data;
}

/* With epsilon fixed and rough distances, each of which takes a third of the time. */
static inline gospa_fit_options quick_options(gospa_kernel kernel) {
    gospa_fit_options options = gospa_fit_defaults();
    options.kernel = kernel;
    options.epsilon_choice = GOSPA_EPSILON_FIXED;
    options.metric.tolerance = 0.1;
    return options;
}

static inline gospa_model *fitted(gospa_measurements data, gospa_fit_options options) {
    gospa_model *model = NULL;
    gospa_error error;
    if (!CHECK(gospa_model_fit(NULL, &data, &options, &model, &error) == GOSPA_OK))
        printf("    %s\n", error.message);
    return model;
}

static inline gospa_prediction predicted(const gospa_model *model, const char *smiles) {
    gospa_molecule *molecule = molecule_of(smiles);
    gospa_prediction prediction;
    memset(&prediction, 0, sizeof prediction);
    CHECK(gospa_model_predict(NULL, model, &molecule, 1, NULL, &prediction, NULL) == GOSPA_OK);
    gospa_molecule_free(molecule);
    return prediction;
}

static inline int same_prediction(gospa_prediction a, gospa_prediction b) {
    return a.mean == b.mean && a.sd == b.sd && a.lower95 == b.lower95 && a.upper95 == b.upper95 &&
           a.class_index == b.class_index && a.probability == b.probability &&
           a.nearest == b.nearest && a.nearest_distance == b.nearest_distance &&
           a.in_domain == b.in_domain;
}

/* Whether two models say the same, to the bit, of the last few samples. */
static inline int predict_alike(const gospa_model *a, const gospa_model *b, const samples *made) {
    int alike = 1;
    for (size_t i = made->count - 6; i < made->count; i++)
        alike &= same_prediction(predicted(a, made->smiles[i]), predicted(b, made->smiles[i]));
    return alike;
}

/* The caller frees the bytes. */
static inline unsigned char *saved(const gospa_model *model, size_t *size) {
    unsigned char *bytes;
    *size = gospa_model_save(model, NULL, 0);
    if (!(bytes = (unsigned char *)malloc(*size + 1)))
        abort();
    CHECK(gospa_model_save(model, bytes, *size) == *size);
    return bytes;
}

#endif
