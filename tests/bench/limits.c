/* Texts and molecules at the readers' limits: each is read or refused within a second, under a cap
   on memory. */
#include "../carbon.h"

#include <time.h>

#define MEMORY_CAP (8 << 20)

static gospa_context context;
static int missed;

static void report(const char *name, gospa_status status, gospa_molecule *molecule, clock_t start) {
    double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    printf("%-42s %-8s %6.1f ms of CPU (target 1000, under 8 MB)\n", name,
           status == GOSPA_OK             ? "read"
           : status == GOSPA_ERROR_MEMORY ? "MEMORY"
                                          : "refused",
           1000 * seconds);
    missed |= seconds > 1 || status == GOSPA_ERROR_MEMORY;
    gospa_molecule_free(molecule);
}

/* Frees the text, which is a molfile if it has lines. */
static void time_text(const char *name, char *text) {
    gospa_molecule *molecule;
    clock_t start = clock();
    gospa_status status =
        strchr(text, '\n')
            ? gospa_molecule_from_molfile(&context, text, strlen(text), &molecule, NULL)
            : gospa_molecule_from_smiles(&context, text, &molecule, NULL);
    report(name, status, molecule, start);
    free(text);
}

static void time_carbon(const char *name, carbon skeleton) {
    gospa_molecule *molecule;
    clock_t start = clock();
    gospa_status status = build_carbon(&context, skeleton, &molecule);
    report(name, status, molecule, start);
}

#define V3000 "\n\n\n  0  0  0     0  0            999 V3000\nM  V30 BEGIN CTAB\n"

int main(void) {
    context.memory_limit = MEMORY_CAP;
    time_text("a megabyte of (", repeated("", "(", 1 << 20, ""));
    time_text("a megabyte of C(", repeated("", "C(", 1 << 19, ""));
    time_text("a chain of 10,000 atoms", repeated("", "C", GOSPA_MAX_ATOMS, ""));
    time_text("an aromatic ring of 9,998 atoms", repeated("c1", "c", 9996, "c1"));
    time_text("a belt of 1,600 benzene rings", repeated("C2", "c1ccc(cc1)", 1600, "C=2"));
    time_text("a molfile that counts 999,999,999 atoms",
              repeated(V3000 "M  V30 COUNTS 999999999 0\n", "", 0, ""));
    time_text("a megabyte of continuation lines", repeated(V3000, "M  V30 a-\n", 100000, ""));
    time_text("the fullerene C60", repeated("", FULLERENE, 1, ""));
    time_text("166 of them", repeated("", FULLERENE ".", 165, FULLERENE));
    time_carbon("graphene of 9,900 atoms", new_graphene(100, 99));
    time_carbon("10,000 aromatic atoms joined at random", new_tangle(GOSPA_MAX_ATOMS));
    return missed;
}
