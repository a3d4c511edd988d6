/* One file of each kind that the headers save. results.txt has what each gives, in millionths. */
#ifndef RELEASE_FILES_H
#define RELEASE_FILES_H

#include "compounds.h"

#define BY_ARITHMETIC 1e-6
#define BY_SOLVER 0.02 /* vector paths stop at different points within the solver's tolerance */

static const char *folder = "tests/release/1.0.0";
static unsigned char bytes[1 << 18];
static FILE *results;
static int is_saving;

static FILE *open_in_folder(const char *name, const char *mode) {
    char path[1000];
    FILE *file;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    if ((file = fopen(path, mode)) == NULL) {
        printf("FAIL cannot open %s\n", path);
        exit(1);
    }
    return file;
}

static void write_file(const char *name, size_t size) {
    FILE *file = open_in_folder(name, "wb");
    CHECK(size <= sizeof bytes && fwrite(bytes, 1, size, file) == size);
    CHECK(fclose(file) == 0);
}

static size_t read_file(const char *name) {
    FILE *file = open_in_folder(name, "rb");
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    return size;
}

/* Records a result, or compares it with the next on record. */
static void result(const char *name, double value, double within) {
    char line[100] = "";
    if (is_saving)
        fprintf(results, "%s %ld\n", name, lround(1e6 * value));
    else if (CHECK(fgets(line, sizeof line, results) && !strncmp(line, name, strlen(name))))
        check_near(value, 1e-6 * (double)strtol(line + strlen(name), NULL, 10), within + 1e-6, name,
                   folder, 0);
}

static void model_results(const char *name) {
    gospa_prediction predictions[NEW];
    gospa_model *model, *updated = NULL;
    gospa_measurements one_more;
    gospa_model_summary summary;
    if (!OK(gospa_model_load(NULL, bytes, read_file(name), &model, NULL)))
        return;
    summary = gospa_model_describe(model);
    CHECK(summary.count == KNOWN && !strcmp(gospa_model_molecule(model, 4).id, smiles[4]));
    result("epsilon", summary.options.metric.epsilon, BY_ARITHMETIC);
    OK(gospa_model_predict(NULL, model, molecules + KNOWN, NEW, NULL, predictions, NULL));
    for (const gospa_prediction *one = predictions; one < predictions + NEW; one++) {
        if (summary.class_count) {
            result("probability", one->probability, BY_SOLVER);
        } else {
            result("mean", one->mean, BY_SOLVER * one->mean);
            result("sd", one->sd, BY_SOLVER * one->mean);
        }
        result("nearest_distance", one->nearest_distance, BY_SOLVER * one->nearest_distance);
    }
    CHECK(predictions[0].in_domain && !predictions[2].in_domain);
    one_more = measurements(summary.class_count);
    one_more.count = 1;
    OK(gospa_model_update(NULL, model, &one_more, GOSPA_HOLD, &updated, NULL));
    gospa_model_free(updated);
    gospa_model_free(model);
}

static void process_results(const char *name) {
    double matrix[NEW * KNOWN], first[3 * NEW], deviations[NEW];
    gospa_gp_term term = size_differences(KNOWN, NEW, matrix);
    gospa_gp *gp;
    if (!OK(gospa_gp_load(NULL, bytes, read_file(name), &gp, NULL)))
        return;
    if (gospa_gp_describe(gp).class_count) {
        OK(gospa_gp_classify(NULL, gp, &term, 1, NEW, first, NULL));
        for (int k = 0; k < 3 * NEW; k++)
            result("probability", first[k], BY_ARITHMETIC);
    } else {
        OK(gospa_gp_predict(NULL, gp, &term, 1, NEW, first, deviations, NULL));
        for (int k = 0; k < NEW; k++) {
            result("mean", first[k], BY_ARITHMETIC);
            result("sd", deviations[k], BY_ARITHMETIC);
        }
    }
    gospa_gp_free(gp);
}

static void kernel_results(const char *name) {
    double rows[NEW * KNOWN];
    gospa_mlg *mlg;
    if (!OK(gospa_mlg_load(NULL, bytes, read_file(name), NULL, &mlg, NULL)))
        return;
    OK(gospa_mlg_rows(NULL, mlg, graphs + KNOWN, NEW, rows, NULL));
    for (int k = 0; k < NEW * KNOWN; k += 7)
        result("kernel", rows[k], BY_ARITHMETIC);
    gospa_mlg_free(mlg);
}

static void stored_files_give_their_results(void) {
    results = open_in_folder("results.txt", is_saving ? "wb" : "rb");
    model_results("hybrid.model");
    model_results("gospa.model");
    model_results("classifier.model");
    model_results("landmarks.model");
    model_results("landmark-classifier.model");
    process_results("regression.gp");
    process_results("classifier.gp");
    kernel_results("fitted.mlg");
    CHECK(is_saving || fgetc(results) == EOF);
    CHECK(fclose(results) == 0);
}

static void save_model(const char *name, gospa_kernel kernel, int as_classes, int landmarks) {
    gospa_measurements data = measurements(as_classes);
    gospa_fit_options options = gospa_fit_defaults();
    gospa_model *model;
    options.kernel = kernel;
    options.landmarks = landmarks;
    if (OK(gospa_model_fit(NULL, &data, &options, &model, NULL)))
        write_file(name, gospa_model_save(model, bytes, sizeof bytes));
    gospa_model_free(model);
}

static void save_process(const char *name, int class_count) {
    double matrix[KNOWN * KNOWN];
    gospa_gp_term term = size_differences(0, KNOWN, matrix);
    gospa_gp_options options = gospa_gp_defaults();
    gospa_gp *gp;
    options.class_count = class_count;
    if (OK(gospa_gp_fit(NULL, &term, 1, class_count ? class_indices : boils_at, KNOWN, &options,
                        &gp, NULL)))
        write_file(name, gospa_gp_save(gp, bytes, sizeof bytes));
    gospa_gp_free(gp);
}

static void save_files(const char *into) {
    gospa_mlg_options options = gospa_mlg_defaults();
    gospa_mlg *mlg;
    folder = into;
    is_saving = 1;
    save_model("hybrid.model", GOSPA_KERNEL_HYBRID, 0, 0);
    save_model("gospa.model", GOSPA_KERNEL_GOSPA, 0, 0);
    save_model("classifier.model", GOSPA_KERNEL_HYBRID, 1, 0);
    save_model("landmarks.model", GOSPA_KERNEL_HYBRID, 0, 6);
    save_model("landmark-classifier.model", GOSPA_KERNEL_HYBRID, 1, 6);
    save_process("regression.gp", 0);
    save_process("classifier.gp", 3);
    options.samples = 8;
    options.dimensions = 4;
    if (OK(gospa_mlg_fit(NULL, graphs, KNOWN, &options, &mlg, NULL)))
        write_file("fitted.mlg", gospa_mlg_save(mlg, bytes, sizeof bytes));
    gospa_mlg_free(mlg);
    stored_files_give_their_results();
}

#endif
