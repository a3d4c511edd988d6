/* The loaders of models and of bare processes, behind a sound checksum, and the use of what loads.
   The mutator starts from files that it makes itself, so none has to be kept in step by hand. */
#define GOSPA_IMPLEMENTATION
#include "gospa.h"

#include <stdlib.h>
#include <string.h>

enum {
    TRAINED = 4,
    QUERIES = 2,
    MOST_TRAINED = 64, /* in a model whose contributions are asked for */
    MOST_REPORTS = 400 /* a file may ask for any effort */
};

static gospa_molecule *molecules[TRAINED + QUERIES];
static const double values[TRAINED] = {0, 1, 2, 1};
static const char *const classes[TRAINED] = {"a", "b", "c", "b"};

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    static const char *const smiles[] = {"CO", "C=CN", "OC", "c1cc[nH]c1", "CCO", "C[N+]#[C-]"};
    (void)argc, (void)argv;
    for (int i = 0; i < TRAINED + QUERIES; i++)
        if (gospa_molecule_from_smiles(NULL, smiles[i], &molecules[i], NULL))
            abort();
    return 0;
}

static size_t fresh_model(unsigned kind, uint8_t *bytes, size_t room) {
    gospa_measurements data = {.count = TRAINED, .molecules = molecules, .ids = classes};
    gospa_fit_options options = gospa_fit_defaults();
    gospa_model *model;
    if (kind % 2)
        data.classes = classes;
    else
        data.values = values;
    options.landmarks = kind / 2 % 2 ? 2 : 0;
    options.kernel = (gospa_kernel)(kind / 4 % 3);
    options.epsilon_choice = GOSPA_EPSILON_FIXED;
    if (gospa_model_fit(NULL, &data, &options, &model, NULL))
        abort();
    size_t size = gospa_model_save(model, bytes, room);
    gospa_model_free(model);
    return size;
}

static size_t fresh_process(unsigned kind, uint8_t *bytes, size_t room) {
    static const double distances[] = {0, 1, 2, 1, 0, 1, 2, 1, 0};
    gospa_gp_term term = {.matrix = distances, .is_distance = 1};
    gospa_gp_options options = gospa_gp_defaults();
    gospa_gp *gp;
    options.class_count = kind % 2 ? 3 : 0;
    if (gospa_gp_fit(NULL, &term, 1, values, 3, &options, &gp, NULL))
        abort();
    size_t size = gospa_gp_save(gp, bytes, room);
    gospa_gp_free(gp);
    return size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed) {
    if (size < 100 || seed % 256 == 0) {
        seed /= 256;
        size = seed % 5 ? fresh_model(seed / 5, bytes, room) : fresh_process(seed / 5, bytes, room);
        return size <= room ? size : 0;
    }
    /* A change of length spoils every field after it, so most mutations keep the length. */
    if (seed % 8 == 1)
        return LLVMFuzzerMutate(bytes, size, room);
    LLVMFuzzerMutate(bytes + seed / 256 % (size - 7), 8, 8);
    return size;
}

static int count_report(void *reports, const char *stage, double fraction) {
    (void)stage, (void)fraction;
    return ++*(int *)reports > MOST_REPORTS;
}

static void check_prediction(const gospa_model_summary *summary, gospa_prediction got) {
    if (!isfinite(got.mean) || !isfinite(got.sd) || !isfinite(got.probability) || got.sd < 0 ||
        got.nearest >= summary->count ||
        (summary->class_count && got.class_index >= summary->class_count))
        abort();
}

static void use_model(const gospa_context *context, const gospa_model *model) {
    static double by_term[QUERIES * GOSPA_MOST_TERMS], by_molecule[QUERIES * MOST_TRAINED];
    gospa_model_summary summary = gospa_model_describe(model);
    gospa_measurements more = {.count = 1, .molecules = molecules + TRAINED};
    gospa_predict_options arrays = {0};
    gospa_prediction predictions[QUERIES];
    gospa_suggestion suggestion;
    gospa_model *grown;
    size_t found;
    if (!summary.class_count && summary.count <= MOST_TRAINED) {
        arrays.by_term = by_term;
        arrays.by_molecule = by_molecule;
    }
    for (size_t i = 0; i < summary.count; i++)
        if (gospa_model_molecule(model, i).first_identical > i)
            abort();
    if (!gospa_model_predict(context, model, more.molecules, QUERIES, &arrays, predictions, NULL))
        for (int i = 0; i < QUERIES; i++)
            check_prediction(&summary, predictions[i]);
    gospa_model_suggest(context, model, more.molecules, QUERIES, GOSPA_MAXIMIZE, 1, &suggestion,
                        &found, NULL);
    if (summary.class_count)
        more.classes = classes;
    else
        more.values = values;
    gospa_model_update(context, model, &more, GOSPA_HOLD, &grown, NULL);
    gospa_model_save(grown, NULL, 0);
    gospa_model_free(grown);
}

static void use_process(const gospa_context *context, const gospa_gp *gp) {
    gospa_gp_summary summary = gospa_gp_describe(gp);
    gospa_gp_term terms[GOSPA_MAX_TERMS] = {{0}};
    double *row = malloc(summary.count * sizeof *row), results[GOSPA_MAX_CLASSES] = {0};
    for (size_t j = 0; j < summary.count; j++)
        row[j] = 0.5;
    for (size_t t = 0; t < summary.term_count; t++)
        terms[t].matrix = terms[t].diagonal = row;
    if (!(summary.class_count
              ? gospa_gp_classify(context, gp, terms, summary.term_count, 1, results, NULL)
              : gospa_gp_predict(context, gp, terms, summary.term_count, 1, results, results + 1,
                                 NULL)) &&
        !(isfinite(results[0]) && results[1] >= 0))
        abort();
    free(row);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    int reports = 0;
    gospa_context context = {.user = &reports, .memory_limit = 1 << 26, .progress = count_report};
    gospa_model *model;
    gospa_gp *gp;
    if (size < GOSPA_HEAD_BYTES + GOSPA_CHECKSUM_BYTES)
        return 0;
    uint8_t *file = malloc(size);
    gospa_writer writer = gospa_begin_file(file, size);
    gospa_put_bytes(&writer, bytes + GOSPA_HEAD_BYTES,
                    size - GOSPA_HEAD_BYTES - GOSPA_CHECKSUM_BYTES);
    gospa_end_file(&writer);
    gospa_model_load(&context, file, size, &model, NULL);
    gospa_gp_load(&context, file, size, &gp, NULL);
    free(file);
    if (model)
        use_model(&context, model);
    if (gp)
        use_process(&context, gp);
    gospa_model_free(model);
    gospa_gp_free(gp);
    return 0;
}
