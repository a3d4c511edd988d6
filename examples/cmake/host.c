/* A file of the host's: it sees only declarations, and links to the gospa target. */
#include <gospa.h>
#include <stdio.h>

int main(void) {
    gospa_molecule *caffeine;
    if (gospa_molecule_from_smiles(NULL, "Cn1cnc2c1c(=O)n(C)c(=O)n2C", &caffeine, NULL) != GOSPA_OK)
        return 1;
    printf("caffeine has %d heavy atoms\n", gospa_molecule_counts(caffeine).atoms);
    gospa_molecule_free(caffeine);
    return 0;
}
