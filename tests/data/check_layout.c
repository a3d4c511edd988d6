/* The layout on every tenth molecule of Lipophilicity. */
#include "../drawing.h"
#include "../molecules.h"
#include "tu_set.h"

static void drugs_are_drawn_with_no_atom_on_another(void) {
    FILE *file = open_shared("data/molecules/lipophilicity.csv");
    int drawn = 0, crossed = 0;
    double nearest = HUGE_VAL;
    char line[1000], *cells[3];
    for (int row = 0; fgets(line, sizeof line, file); row++) {
        gospa_molecule *molecule;
        if (row % 10 != 1 || split_cells(line, cells, 3) != 3 ||
            gospa_molecule_from_smiles(NULL, cells[2], &molecule, NULL) != GOSPA_OK)
            continue;
        Flaws flaws = flaws_in_drawing(molecule);
        nearest = fmin(nearest, flaws.nearest_atoms);
        crossed += flaws.crossings > 0;
        drawn++;
        gospa_molecule_free(molecule);
    }
    printf("%d drawings: no two atoms within %.2f of a bond's length, %d with bonds that cross\n",
           drawn, nearest, crossed);
    CHECK(drawn == 420 && nearest > 0.5 && crossed < 0.05 * drawn);
    fclose(file);
}

int main(void) {
    RUN(drugs_are_drawn_with_no_atom_on_another);
    return check_exit_status();
}
