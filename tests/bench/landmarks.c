/* landmarks SHARED SPLITS: a model on landmarks beside the full one, on Lipophilicity's splits. */
#include "../check.h"
#include "gospa.h"

#include <stdlib.h>
#include <time.h>

#define ROWS 4200
#define LONGEST 600

typedef struct molecules {
    size_t count;
    gospa_molecule **at;
    double *values;
} molecules;

typedef struct result {
    double rmse, coverage, nlpd, processor_seconds;
} result;

static char smiles[ROWS][LONGEST];
static double values[ROWS];

static void *checked(void *pointer, const char *what) {
    if (!pointer) {
        printf("failed: %s\n", what);
        exit(1);
    }
    return pointer;
}

static FILE *open_data(const char *shared, const char *name) {
    char path[1000];
    snprintf(path, sizeof path, "%s/data/%s", shared, name);
    return checked(fopen(path, "r"), path);
}

static void read_table(const char *shared) {
    FILE *file = open_data(shared, "molecules/lipophilicity.csv");
    CHECK(fscanf(file, "%*s") == 0);
    for (size_t i = 0; i < ROWS; i++)
        CHECK(fscanf(file, "%*[^,],%lf,%599s", &values[i], smiles[i]) == 2);
    fclose(file);
}

static molecules room_for(size_t count) {
    molecules set = {0, checked(calloc(count, sizeof(void *)), "memory"),
                     checked(calloc(count, sizeof(double)), "memory")};
    return set;
}

static void add(molecules *set, const char *text, double value) {
    set->values[set->count] = value;
    CHECK(gospa_molecule_from_smiles(NULL, text, &set->at[set->count++], NULL) == GOSPA_OK);
}

static void release(molecules set) {
    for (size_t i = 0; i < set.count; i++)
        gospa_molecule_free(set.at[i]);
    free(set.at);
    free(set.values);
}

static result run(molecules training, molecules test, gospa_fit_options options) {
    gospa_measurements data = {training.count, training.at, training.values, NULL, NULL, {0}};
    gospa_prediction *predictions = checked(calloc(test.count, sizeof *predictions), "memory");
    result got = {0, 0, 0, 0};
    clock_t start = clock();
    gospa_model *model;
    gospa_error error;
    gospa_model_fit(NULL, &data, &options, &model, &error);
    checked(model, error.message);
    got.processor_seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    CHECK(gospa_model_predict(NULL, model, test.at, test.count, NULL, predictions, NULL) ==
          GOSPA_OK);
    for (size_t i = 0; i < test.count; i++) {
        gospa_prediction p = predictions[i];
        double value = test.values[i], share = 1 / (double)test.count;
        got.rmse += share * pow(p.mean - value, 2);
        got.coverage += share * (p.lower95 <= value && value <= p.upper95);
        got.nlpd += share * (0.5 * pow((p.mean - value) / p.sd, 2) + log(2.5066282746 * p.sd));
    }
    got.rmse = sqrt(got.rmse);
    gospa_model_free(model);
    free(predictions);
    return got;
}

static gospa_fit_options with_landmarks(int landmarks) {
    gospa_fit_options options = gospa_fit_defaults();
    options.landmarks = landmarks;
    return options;
}

/* A line of the file lists the test rows, from 1. */
static void read_split(FILE *file, molecules *training, molecules *test) {
    char is_test[ROWS] = {0};
    for (int k = 0, row = 0; k < ROWS / 5; k++)
        if (CHECK(fscanf(file, "%d", &row) == 1 && row >= 1 && row <= ROWS))
            is_test[row - 1] = 1;
    *training = room_for(ROWS);
    *test = room_for(ROWS);
    for (size_t i = 0; i < ROWS; i++)
        add(is_test[i] ? test : training, smiles[i], values[i]);
}

static void compare_with_the_full_model(const char *shared, int splits) {
    FILE *file = open_data(shared, "splits/lipophilicity.txt");
    double errors[2] = {0}, times[2] = {0}, coverage = 0;
    for (int split = 1; split <= splits; split++) {
        molecules training, test;
        read_split(file, &training, &test);
        for (int sparse = 0; sparse < 2; sparse++) {
            result got = run(training, test, with_landmarks(500 * sparse));
            printf("split %d, %s: RMSE %.3f, NLPD %.3f, coverage %.1f%%, %.0f processor seconds\n",
                   split, sparse ? "500 landmarks" : "full", got.rmse, got.nlpd, 100 * got.coverage,
                   got.processor_seconds);
            errors[sparse] += got.rmse;
            times[sparse] += got.processor_seconds;
            coverage += sparse * got.coverage / splits;
        }
        release(training);
        release(test);
    }
    printf("500 landmarks: RMSE %+.1f%% (target 6%% at most), %.3f of the time (target 0.333), "
           "coverage %.1f%% (target 92%% to 98%%)\n",
           100 * (errors[1] / errors[0] - 1), times[1] / times[0], 100 * coverage);
    fclose(file);
}

int main(int argc, char **argv) {
    if (argc != 3 || atoi(argv[2]) < 1) {
        puts("usage: landmarks SHARED SPLITS");
        return 2;
    }
    read_table(argv[1]);
    compare_with_the_full_model(argv[1], atoi(argv[2]));
    return check_exit_status();
}
