/* Every pair of each named set at the default metric: the steps that the fast solver takes, and
   the pairs that it leaves open. The counts do not depend on the machine's load. */
#define GOSPA_STATIC
#define GOSPA_IMPLEMENTATION
#define GOSPA_THREADS
#include "../data/molecule_set.h"

#include <time.h>

typedef struct tally {
    gospa_solvers solvers;
    double steps;
    long open, most_steps;
    size_t row, column; /* of the pair with the most */
} tally;

typedef struct survey {
    const gospa_shape *shapes;
    tally *tallies;
} survey;

static void solve_row(void *data, size_t row, int worker) {
    const survey *all = data;
    tally *own = &all->tallies[worker];
    for (size_t column = 0; column < row; column++) {
        gospa_interval interval;
        own->solvers.descent.steps = 0;
        own->open += gospa_solve_pair(&own->solvers, &all->shapes[row], &all->shapes[column],
                                      HUGE_VAL, &interval) != GOSPA_PAIR_SOLVED;
        own->steps += (double)own->solvers.descent.steps;
        if (own->solvers.descent.steps > own->most_steps) {
            own->most_steps = own->solvers.descent.steps;
            own->row = row;
            own->column = column;
        }
    }
}

static void report(const char *name, const molecule_set *set, const tally *tallies, int workers) {
    double steps = 0, pairs = set->count * (set->count - 1.0) / 2;
    const tally *worst = tallies;
    gospa_interval interval;
    long open = 0;
    clock_t start = clock();
    for (int worker = 0; worker < workers; worker++) {
        steps += tallies[worker].steps;
        open += tallies[worker].open;
        worst = tallies[worker].most_steps > worst->most_steps ? &tallies[worker] : worst;
    }
    CHECK(gospa_distance(NULL, &set->graphs[worst->row], &set->graphs[worst->column], NULL,
                         &interval, NULL) == GOSPA_OK);
    printf("%-14s %8.0f pairs, %ld left open (target 0), %4.0f steps on average; rows %zu and %zu "
           "take the most, %ld steps and %.1f ms\n",
           name, pairs, open, steps / pairs, worst->column + 1, worst->row + 1, worst->most_steps,
           1e3 * (double)(clock() - start) / CLOCKS_PER_SEC);
    fflush(stdout);
}

static void survey_set(const char *name) {
    molecule_set set = read_molecule_set(name);
    size_t count = (size_t)set.count;
    gospa_metric metric = gospa_metric_defaults();
    gospa_call call;
    survey all;
    int workers;
    gospa_begin(&call, NULL, NULL);
    workers = gospa_workers(&call, count);
    all.shapes = gospa_prepare_shapes(&call, &call.scratch, &metric, set.graphs, count);
    all.tallies = GOSPA_SCRATCH(&call, tally, workers);
    for (int worker = 0; all.tallies && worker < workers; worker++)
        gospa_solvers_new(&call, &metric, gospa_extent_of(all.shapes, count, all.shapes, count), 0,
                          &all.tallies[worker].solvers);
    if (CHECK(gospa_parallel(&call, count, solve_row, &all)))
        report(name, &set, all.tallies, workers);
    gospa_end(&call);
    free_molecule_set(&set);
}

int main(int argc, char **argv) {
    for (int k = 1; k < argc; k++)
        survey_set(argv[k]);
    return check_exit_status();
}
