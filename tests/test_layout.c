/* The coordinates of the program's pictures. A bond is 1 long. */
#include "drawing.h"

/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "../examples/cli/alloc.c"
#include "../examples/cli/messages.c"
/* NOLINTEND(bugprone-suspicious-include) */

#include "check.h"

static gospa_molecule *read_smiles(const char *smiles) {
    gospa_molecule *molecule;
    CHECK(gospa_molecule_from_smiles(NULL, smiles, &molecule, NULL) == GOSPA_OK);
    return molecule;
}

static void check_drawing(const char *smiles, Flaws allowed) {
    gospa_molecule *molecule = read_smiles(smiles);
    Flaws flaws = flaws_in_drawing(molecule);
    if (!CHECK(flaws.nearest_atoms >= allowed.nearest_atoms &&
               flaws.worst_stretch <= allowed.worst_stretch &&
               flaws.crossings <= allowed.crossings))
        printf("    %s: gap %.2f, stretch %.2f, %d crossings\n", smiles, flaws.nearest_atoms,
               flaws.worst_stretch, flaws.crossings);
    gospa_molecule_free(molecule);
}

static void chains_fused_rings_and_salts_are_regular(void) {
    static const char *const cases[] = {"[H][H]",
                                        "C",
                                        "CC#CC=C=CCS(=O)(=O)CC(C)(C)C",
                                        "FS(F)(F)(F)(F)F",
                                        "C1CC12CCC2",
                                        "N->1CCN->[Cu]1",
                                        "CC12CCC3C(CCC4=CC(=O)CCC34C)C1CCC2O",
                                        "c1cc2ccc3ccc4ccc5ccc6ccc1c1c2c3c4c5c61",
                                        "[Na+].[O-]C(=O)Cc1ccccc1Nc1c(Cl)cccc1Cl.O.O"};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        check_drawing(cases[i], (Flaws){0.8, 1e-6, 0});
}

static void macrocycles_close(void) {
    check_drawing("C1COCCOCCOCCOCCOCCO1", (Flaws){1.2, 0.1, 0});
    check_drawing("O=C1CCCCCCCCCCCCC(C)C1", (Flaws){1.2, 0.1, 0});
    check_drawing("c1cc2cc3ccc(cc4ccc(cc5ccc(cc1n2)[nH]5)n4)[nH]3", (Flaws){1.2, 0.1, 0});
}

static void cages_and_crowds_hide_no_atom(void) {
    check_drawing("NC12CC3CC(CC(C3)C1)C2", (Flaws){0.5, 0.4, 1});
    check_drawing("C12C3C4C1C5C2C3C45", (Flaws){0.5, 0.4, 2});
    check_drawing("CN1CCC23c4c5ccc(O)c4OC2C(O)C=CC3C1C5", (Flaws){0.5, 0.4, 1});
    check_drawing("c1ccc2c(c1)ccc1ccc3ccc4ccc5ccccc5c4c3c12", (Flaws){0.5, 0.4, 0});
    check_drawing("CC(C)(C)C(C(C)(C)C)C(C)(C)C", (Flaws){0.5, 0.7, 0});
}

/* The same molecule from its other end, guided by a drawing that is turned and mirrored. */
static void a_drawing_follows_its_guide(void) {
    static const int partners[] = {9, 8, 7, 6, 5, 4, 3, 2, 1, 0};
    gospa_molecule *x = read_smiles("OCCc1ccccc1N"), *y = read_smiles("Nc1ccccc1CCO");
    Skeleton first = make_skeleton(x), second = make_skeleton(y);
    Point *model = lay_out(&first, NULL), *points;
    Guide guide = {partners, model};
    for (int atom = 0; atom < 10; atom++)
        model[atom] = turned(mirrored(model[atom], -1), heading(PI / 3));
    points = lay_out(&second, &guide);
    for (int atom = 0; atom < 10; atom++)
        CHECK_NEAR(distance_between(minus(points[atom], points[0]),
                                    minus(model[partners[atom]], model[9])),
                   0, 1e-6);
    free(model);
    free(points);
    free_skeleton(&first);
    free_skeleton(&second);
    gospa_molecule_free(x);
    gospa_molecule_free(y);
}

int main(void) {
    RUN(chains_fused_rings_and_salts_are_regular);
    RUN(macrocycles_close);
    RUN(cages_and_crowds_hide_no_atom);
    RUN(a_drawing_follows_its_guide);
    return check_exit_status();
}
