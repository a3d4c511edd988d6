/* The model on landmarks.

    landmarks SHARED accuracy SPLITS          beside the full model, on Lipophilicity's first splits
    landmarks SHARED scale COUNT [TOLERANCE]  on a tenth of COUNT analogues of those, then on all
 */
#define _POSIX_C_SOURCE 200809L
#include "../check.h"
#include "gospa.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

#define ROWS 4200
#define LONGEST 600
#define SCREENED 2000

typedef struct molecules {
    size_t count;
    gospa_molecule **at;
    double *values;
} molecules;

typedef struct result {
    double rmse, coverage, nlpd;
    double fit_seconds, processor_seconds, predict_seconds;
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

/* Does nothing if the text is no molecule. */
static void add(molecules *set, const char *text, double value) {
    set->values[set->count] = value;
    set->count += gospa_molecule_from_smiles(NULL, text, &set->at[set->count], NULL) == GOSPA_OK;
}

static void release(molecules set) {
    for (size_t i = 0; i < set.count; i++)
        gospa_molecule_free(set.at[i]);
    free(set.at);
    free(set.values);
}

static double seconds(clockid_t kind) {
    struct timespec now;
    clock_gettime(kind, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static result run(molecules training, molecules test, gospa_fit_options options) {
    gospa_measurements data = {training.count, training.at, training.values, NULL, NULL, {0}};
    gospa_prediction *predictions = checked(calloc(test.count, sizeof *predictions), "memory");
    result got = {0, 0, 0, -seconds(CLOCK_MONOTONIC), -seconds(CLOCK_PROCESS_CPUTIME_ID), 0};
    gospa_model *model;
    gospa_error error;
    gospa_model_fit(NULL, &data, &options, &model, &error);
    checked(model, error.message);
    got.fit_seconds += seconds(CLOCK_MONOTONIC);
    got.processor_seconds += seconds(CLOCK_PROCESS_CPUTIME_ID);
    got.predict_seconds = -seconds(CLOCK_MONOTONIC);
    CHECK(gospa_model_predict(NULL, model, test.at, test.count, NULL, predictions, NULL) ==
          GOSPA_OK);
    got.predict_seconds += seconds(CLOCK_MONOTONIC);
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

/* A molecule of the table with one or two more substituents, each of which shifts its value. */
static void add_analogue(molecules *set, uint64_t *seed) {
    static const char *const groups[] = {"(F)", "(Cl)", "(C)",   "(O)",
                                         "(N)", "(OC)", "(C#N)", "(Br)"};
    static const double shifts[] = {0.15, 0.7, 0.5, -0.6, -1.0, -0.05, -0.5, 0.85};
    int parent = random_int(seed, 0, ROWS - 1);
    double value = values[parent] + 0.6 * (random_unit(seed) - random_unit(seed));
    char text[LONGEST + 16];
    strcpy(text, smiles[parent]);
    for (int left = random_int(seed, 1, 2); left > 0; left--) {
        char *at = strpbrk(text + random_int(seed, 0, (int)strlen(text) - 1), "cC");
        int group = random_int(seed, 0, 7);
        size_t length = strlen(groups[group]);
        if (!at || !strchr("cCNOn()", at[1]))
            return;
        memmove(at + 1 + length, at + 1, strlen(at));
        memcpy(at + 1, groups[group], length);
        value += shifts[group];
    }
    add(set, text, value);
}

static molecules analogues(size_t count, uint64_t seed) {
    molecules set = room_for(count);
    while (set.count < count)
        add_analogue(&set, &seed);
    return set;
}

static void scale_up(size_t count, gospa_fit_options options) {
    molecules test = analogues(SCREENED, 1);
    result got[2];
    for (int step = 0; step < 2; step++) {
        molecules training = analogues(step ? count : count / 10, 2);
        struct rusage usage;
        got[step] = run(training, test, options);
        getrusage(RUSAGE_SELF, &usage);
        printf("%lu analogues, 256 landmarks: fit in %.0f s (%.0f processor seconds), %ld MB, "
               "%.0f screened a second, RMSE %.3f, coverage %.1f%%\n",
               (unsigned long)training.count, got[step].fit_seconds, got[step].processor_seconds,
               usage.ru_maxrss / 1024, SCREENED / got[step].predict_seconds, got[step].rmse,
               100 * got[step].coverage);
        fflush(stdout);
        release(training);
    }
    printf("Ten times the molecules take %.1f times as long (target about 10; for 100000, 1200 s "
           "on two cores and 2048 MB)\n",
           got[1].processor_seconds / got[0].processor_seconds);
    release(test);
}

int main(int argc, char **argv) {
    gospa_fit_options large = with_landmarks(256);
    if (argc < 4 || argc > 5 || atoi(argv[3]) < 1) {
        puts("usage: landmarks SHARED accuracy SPLITS, or SHARED scale COUNT [TOLERANCE]");
        return 2;
    }
    if (argc == 5)
        large.metric.tolerance = atof(argv[4]);
    read_table(argv[1]);
    if (strcmp(argv[2], "accuracy") == 0)
        compare_with_the_full_model(argv[1], atoi(argv[3]));
    else
        scale_up((size_t)atoi(argv[3]), large);
    return check_exit_status();
}
