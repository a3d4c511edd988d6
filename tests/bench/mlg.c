/* The most memory that a fit and its Gram matrix hold, beside the matrix, as NCI1 grows. */
#define GOSPA_MLG_IMPLEMENTATION
#define GOSPA_THREADS
#include "gospa_mlg.h"

#include "../data/tu_set.h"

typedef struct Usage {
    size_t held, most;
} Usage;

typedef union Head {
    size_t bytes;
    long double alignment;
} Head;

static void *lend(void *user, size_t bytes) {
    Usage *usage = user;
    Head *head = allocate(1, sizeof *head + bytes);
    usage->held += head->bytes = bytes;
    usage->most = usage->held > usage->most ? usage->held : usage->most;
    return head + 1;
}

static void take_back(void *user, void *memory) {
    Head *head = (Head *)memory - 1;
    ((Usage *)user)->held -= head->bytes;
    free(head);
}

static void measure(const TuSet *set, size_t every) {
    Usage usage = {0, 0};
    gospa_context context = {.user = &usage, .allocate = lend, .release = take_back, .threads = 2};
    gospa_graph *graphs = allocate(set->count, sizeof *graphs);
    size_t count = 0, nodes = 0;
    gospa_mlg *mlg;
    gospa_error error;
    for (size_t i = 0; i < set->count; i += every) {
        graphs[count++] = set->graphs[i];
        nodes += (size_t)set->graphs[i].node_count;
    }
    double *gram = allocate_matrix(count, count);
    check(gospa_mlg_fit(&context, graphs, count, NULL, &mlg, &error), &error, NULL);
    check(gospa_mlg_gram(&context, mlg, gram, &error), &error, NULL);
    printf("NCI1, %6zu nodes: %4.1f MB beside the matrix, %.0f bytes a node (target: no growth)\n",
           nodes, (double)usage.most / 1e6, (double)usage.most / (double)nodes);
    gospa_mlg_free(mlg);
    free(gram);
    free(graphs);
}

int main(void) {
    TuSet set = read_tu_set("NCI1");
    measure(&set, 4);
    measure(&set, 1);
    free_tu_set(&set);
    return 0;
}
