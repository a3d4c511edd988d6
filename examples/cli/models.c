#include "models.h"

#include "alloc.h"
#include "input.h"
#include "platform.h"
#include "reals.h"
#include "input_source.h"
#include "text.h"

#include <string.h>

#define LEAST_TO_TELL_CLASSES 20 /* measurements */
#define LARGE_HYBRID_TOLERANCE 0.1

static const Kernel kernels[] = {
    {"hybrid", FITTED | OWN | ON_DISTANCES, "gospa and counts together; the default for molecules"},
    {"counts", FITTED | OWN, "the hybrid's terms on counts of substructures"},
    {"gospa", OWN | ON_DISTANCES, "exp(-distance^power / length)"},
    {"mlg", LAPLACIAN, "multiscale Laplacian graph kernel; the default for a TU folder"},
    {"mlg-mixture", FITTED | LAPLACIAN, "mlg at several scales, with fitted weights"},
    {"flg", LAPLACIAN, "feature-space Laplacian graph kernel"},
    {"tanimoto", 0, "on the presence of environments up to radius 3, in 2048 bits"},
    {"tanimoto-unfolded", 0, "the same with a bit for each environment"},
    {"wl", 0, "Weisfeiler-Lehman subtrees"},
    {"shortest-path", 0, "pairs of labels at each path length"},
    {"neighbourhood-hash", 0, "hashed neighbourhoods"},
    {"vertex-histogram", 0, "counts of node labels"},
    {"edge-histogram", 0, "counts of edge labels"},
    {"subsequence", 0, "on the SMILES text"},
};

const Kernel *find_kernel(const char *name) {
    char *names = NULL;
    for (size_t i = 0; i < COUNT_OF(kernels); i++)
        if (strcmp(name, kernels[i].name) == 0)
            return &kernels[i];
    for (size_t i = 0; i < COUNT_OF(kernels); i++)
        names = append_name(names, kernels[i].name);
    fail_usage("there is no kernel '%s'. The kernels are: %s", name, names);
}

void print_kernels(FILE *file, int for_matrix) {
    fputs("Kernels:\n", file);
    for (size_t i = 0; i < COUNT_OF(kernels); i++)
        if (!for_matrix || !(kernels[i].traits & FITTED))
            fprintf(file, "  %-*s  %s\n", HELP_INDENT, kernels[i].name, kernels[i].help);
    putc('\n', file);
}

const Kernel *next_kernel(const char **list) {
    size_t length = strcspn(*list, ",");
    char *name = copy_span(*list, length);
    const Kernel *kernel = find_kernel(trim(name));
    free(name);
    *list = (*list)[length] ? *list + length + 1 : NULL;
    return kernel;
}

void check_kernel_options(const Options *options) {
    int traits = 0;
    for (const char *list = options->kernel; list;)
        traits |= next_kernel(&list)->traits;
    if (!(traits & LAPLACIAN) &&
        (options->levels >= 0 || options->radius >= 0 || options->samples >= 0 ||
         options->dimensions >= 0 || !is_nan(options->eta) || !is_nan(options->gamma) ||
         options->hop_weighting || options->doubling))
        fail_usage("the options of the Laplacian kernels need --kernel mlg or flg");
    if (options->distances && options->kernel && !(traits & ON_DISTANCES))
        fail_usage("--distances is for the hybrid and gospa kernels");
    if (options->landmarks > 0 &&
        (!(traits & OWN) || path_kind(options->arguments[0]) == PATH_FOLDER))
        fail_usage("--landmarks is for the hybrid and gospa kernels, on molecules");
}

static int has_two_values(const Dataset *data) {
    Dataset measured = measured_records(data);
    const Record *records = measured.records;
    size_t second = 0, others = 0;
    for (size_t i = 1; i < measured.count; i++) {
        if (records[i].value == records[0].value)
            continue;
        second = second ? second : i;
        others += records[i].value != records[second].value;
    }
    int is_two = measured.count >= LEAST_TO_TELL_CLASSES && second > 0 && others == 0;
    free_dataset(&measured);
    return is_two;
}

Dataset load_measurements(Options *options, const char *path) {
    int is_folder = path_kind(path) == PATH_FOLDER;
    if (!options->target && !is_folder)
        fail_usage("%s needs --target NAME: the column or SD field of the measurements",
                   options->command);
    if (!options->kernel)
        options->kernel = is_folder ? "mlg" : "hybrid";
    if (options->power > chosen_metric(options, gospa_metric_defaults()).p)
        fail_usage("--power must be at most --p");
    check_kernel_options(options);
    Dataset data = load_dataset(options, path);
    if (data.class_count == 0 && has_two_values(&data))
        note("%s: the target has only two values; if they are classes, give --classify", data.name);
    return data;
}

Dataset training_records(const Dataset *data) {
    Dataset training = measured_records(data);
    size_t missing = 0, unread = 0;
    for (const Record *record = data->records; record < data->records + data->count; record++) {
        missing += !record->fault && is_nan(record->value);
        unread += record->fault && record->has_graph;
    }
    if (missing > 0)
        note("%s: left out %zu row%s with no target", data->name, missing, plural(missing));
    if (training.count == 0)
        fail("%s has no sound record with a target%s", data->name,
             unread > 0 ? "; if the target is a class, give --classify" : "");
    return training;
}

const Learner *learner_for(const char *kernel, const Dataset *data) {
    int traits = find_kernel(kernel)->traits;
    if (traits & FITTED && traits & OWN && !data->records->molecule)
        fail("the %s kernel needs molecules, and %s holds graphs; try --kernel mlg or gospa",
             kernel, data->name);
    return traits & OWN && data->records->molecule ? &molecule_learner : &kernel_learner;
}

/* The kernels of one run share their distances, and so their tolerance. */
static int only_the_hybrid_needs_distances(const char *list) {
    int has_hybrid = 0;
    while (list) {
        const Kernel *kernel = next_kernel(&list);
        if (strcmp(kernel->name, "hybrid") == 0)
            has_hybrid = 1;
        else if (kernel->traits & ON_DISTANCES)
            return 0;
    }
    return has_hybrid;
}

/* Distances take nearly all of a large fit's time, and are a small part of the hybrid's kernel. */
void choose_tolerance(Options *options, const Dataset *training) {
    if (!is_nan(options->tolerance) || training->count <= GOSPA_LANDMARKS_ABOVE ||
        options->landmarks == 0 || !only_the_hybrid_needs_distances(options->kernel) ||
        chosen_metric(options, gospa_metric_defaults()).solver != GOSPA_SOLVER_FAST)
        return;
    options->tolerance = LARGE_HYBRID_TOLERANCE;
    note("above %d molecules the hybrid takes --tolerance %g; a narrower one is slower",
         GOSPA_LANDMARKS_ABOVE, LARGE_HYBRID_TOLERANCE);
}

Kept *open_kept_for_fit(const Options *options, const Dataset *data) {
    gospa_metric metric = chosen_metric(options, gospa_fit_defaults().metric);
    return open_kept(options->distances, data, NULL, &metric, is_nan(options->epsilon));
}

void save_model(Model model, Output *output) {
    size_t size;
    void *bytes = model.learner->save(model.state, &size);
    fwrite(bytes, 1, size, output->file);
    close_output(output);
    free(bytes);
}

Model load_model(Options *options, const char *path) {
    gospa_section mark = {.tag = KERNEL_MODEL_TAG, .version = INT32_MAX};
    gospa_error error;
    size_t size;
    void *bytes = read_saved_file(path, &size);
    check(gospa_sections_find(bytes, size, &mark, 1, &error), &error, path);
    Model model = {mark.version ? &kernel_learner : &molecule_learner, NULL};
    model.state = model.learner->load(options, path, bytes, size);
    free(bytes);
    return model;
}

gospa_model *load_molecule_model(Options *options, const char *path) {
    Model model = load_model(options, path);
    if (model.learner != &molecule_learner)
        fail("%s needs a model of molecules with the hybrid, counts or gospa kernel, and %s has "
             "another",
             options->command, path);
    return model.state;
}
