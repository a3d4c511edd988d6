/* The molecules of a public set, for checks and benchmarks. */
#ifndef MOLECULE_SET_H
#define MOLECULE_SET_H

#include "../molecules.h"

#define MOST_MOLECULES 5000

typedef struct molecule_set {
    int count;
    gospa_molecule **molecules;
    gospa_graph *graphs;
} molecule_set;

static inline FILE *open_public(const char *format, const char *name) {
    char path[1000];
    int length = snprintf(path, 500, "%s/", getenv("SHARED") ? getenv("SHARED") : "../shared");
    FILE *file;
    snprintf(path + (length < 500 ? length : 499), 500, format, name);
    if ((file = fopen(path, "rb")) == NULL) {
        fprintf(stderr, "cannot read %s\n", path);
        exit(1);
    }
    return file;
}

/* `name` is such as "esol". */
static inline molecule_set read_molecule_set(const char *name) {
    FILE *file = open_public("data/molecules/%s.csv", name);
    molecule_set set = {0, calloc(MOST_MOLECULES, sizeof(gospa_molecule *)),
                        calloc(MOST_MOLECULES, sizeof(gospa_graph))};
    char line[4000], *cells[16];
    int column = -1;
    while (set.count < MOST_MOLECULES && fgets(line, sizeof line, file)) {
        int count = split_cells(line, cells, 16);
        gospa_molecule **molecule = &set.molecules[set.count];
        if (column >= 0 && CHECK(column < count) &&
            CHECK(gospa_molecule_from_smiles(NULL, cells[column], molecule, NULL) == GOSPA_OK))
            set.graphs[set.count++] = gospa_molecule_graph(*molecule);
        for (int k = 0; column < 0 && k < count; k++)
            if (!strcmp(cells[k], "smiles") || !strcmp(cells[k], "SMILES"))
                column = k;
    }
    fclose(file);
    return set;
}

static inline void free_molecule_set(molecule_set *set) {
    for (int k = 0; k < set->count; k++)
        gospa_molecule_free(set->molecules[k]);
    free(set->molecules);
    free(set->graphs);
}

static inline const gospa_graph *random_member(const molecule_set *set, uint64_t *seed) {
    return &set->graphs[random_int(seed, 0, set->count - 1)];
}

#endif
