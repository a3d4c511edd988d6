/* analogues COUNT SEED: reads Lipophilicity's table, and writes a table of made-up analogues. */
#include "../check.h"
#include "gospa.h"

#include <stdlib.h>
#include <string.h>

#define ROWS 4200
#define LONGEST 600

static char smiles[ROWS][LONGEST];
static double values[ROWS];

/* A molecule of the table with one or two more substituents, each of which shifts its value.
   Returns 0, and prints nothing, if the draw is no molecule. */
static int print_analogue(uint64_t *seed) {
    static const char *const groups[] = {"(F)", "(Cl)", "(C)",   "(O)",
                                         "(N)", "(OC)", "(C#N)", "(Br)"};
    static const double shifts[] = {0.15, 0.7, 0.5, -0.6, -1.0, -0.05, -0.5, 0.85};
    int parent = random_int(seed, 0, ROWS - 1);
    double value = values[parent] + 0.6 * (random_unit(seed) - random_unit(seed));
    char text[LONGEST + 16];
    gospa_molecule *molecule;
    strcpy(text, smiles[parent]);
    for (int left = random_int(seed, 1, 2); left > 0; left--) {
        char *at = strpbrk(text + random_int(seed, 0, (int)strlen(text) - 1), "cC");
        int group = random_int(seed, 0, 7);
        size_t length = strlen(groups[group]);
        if (!at || !strchr("cCNOn()", at[1]))
            return 0;
        memmove(at + 1 + length, at + 1, strlen(at));
        memcpy(at + 1, groups[group], length);
        value += shifts[group];
    }
    if (gospa_molecule_from_smiles(NULL, text, &molecule, NULL) != GOSPA_OK)
        return 0;
    gospa_molecule_free(molecule);
    printf("%.4f,%s\n", value, text);
    return 1;
}

int main(int argc, char **argv) {
    int is_read = argc == 3 && scanf("%*s") == 0;
    for (size_t i = 0; is_read && i < ROWS; i++)
        is_read = scanf("%*[^,],%lf,%599s", &values[i], smiles[i]) == 2;
    if (!is_read) {
        fputs("usage: analogues COUNT SEED <lipophilicity.csv\n", stderr);
        return 2;
    }
    uint64_t seed = strtoull(argv[2], NULL, 10);
    puts("value,smiles");
    for (long left = atol(argv[1]); left > 0;)
        left -= print_analogue(&seed);
    return 0;
}
