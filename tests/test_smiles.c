/* The SMILES reader and the rules of perception. Expected counts are RDKit's, but for the
   OpenSMILES that it lacks, and the charge of a bonded [H+], which it loses. */
#include "carbon.h"
#include "host.h"
#include "molecules.h"

static gospa_molecule *read_smiles(const char *smiles) {
    gospa_molecule *molecule;
    gospa_error error;
    if (!CHECK(gospa_molecule_from_smiles(NULL, smiles, &molecule, &error) == GOSPA_OK))
        printf("    %.80s: %s\n", smiles, error.message);
    return molecule;
}

static int spell_one_molecule(const char *a, const char *b) {
    gospa_molecule *x = read_smiles(a), *y = read_smiles(b);
    int same = same_molecule(x, y);
    gospa_molecule_free(x);
    gospa_molecule_free(y);
    return same;
}

static const struct {
    const char *smiles;
    int atoms, bonds, hydrogens, charge, aromatic_bonds;
} counted[] = {
    {"C", 1, 0, 4, 0, 0},
    {"[H][H]", 0, 0, 2, 0, 0},
    {"[H+].[Cl-]", 1, 0, 1, 0, 0},
    {"[2H]O[3H]", 1, 0, 2, 0, 0},
    {"[Fe+++].[O--].[Co+2].[Na+0]", 4, 0, 0, 3, 0},
    {"[Og].[Cn].[Sc].[238U+6]", 4, 0, 0, 6, 0},
    {"BNOPS.F.Cl.Br.I", 9, 4, 9, 0, 0},
    {"CS(C)C.CP(C)(C)C.CI(C)", 12, 9, 30, 0, 0},
    {"F[P-](F)(F)(F)(F)F.[BH4-]", 8, 6, 4, -2, 0},
    {"[Re]$[Re]", 2, 1, 0, 0, 0},
    {"C(.O)N", 3, 1, 7, 0, 0},
    {"C(C)1CC1", 4, 4, 8, 0, 0},
    {"C%(1234)CC%(1234)C0CC0C%99CC%99", 9, 11, 14, 0, 0},
    {"F/C=C\\[C@@H](O)[Pt@SP3](Cl)[As@TB20][Co@OH30:12]", 9, 8, 4, 0, 0},
    {"c1cc/ccc1", 6, 6, 6, 0, 6},
    {"C1:C:C:C:C:C:1", 6, 6, 6, 0, 6},
    {"c1ccccc1:c1ccccc1", 12, 13, 10, 0, 12},
    {"c1cc[c-]([Fe])c1", 6, 6, 4, -1, 5},
    {"[Fe][cH-]1cccc1", 6, 6, 5, -1, 5},
    {"C[H+]", 1, 0, 4, 1, 0},
    {"[HH].[0C].[13CH3:0][U@OH1+3].[Cl@@]", 4, 1, 5, 3, 0},
    {"C=1CC1C2CC=2C/3CC\\3.C4.C4", 11, 12, 16, 0, 0},
    {"c1ccc1", 4, 4, 4, 0, 0},
    {"C1=CC=CC=CC=CC=C1", 10, 10, 10, 0, 10},
    {"C1=CNC=CC=CC=C1", 9, 9, 9, 0, 9},
    {"C1=COC=CC=CC=C1", 9, 9, 8, 0, 0},
    {"C1=COC=COC=C1", 8, 8, 6, 0, 8},
    {"c1cc2ccc1Sc1ccc(cc1)Sc1ccc(cc1)S2", 21, 24, 12, 0, 18},
    {"C1CCCC2=CC=C(O2)CCC1", 12, 13, 16, 0, 5},
    {"O=C1C=C1", 4, 4, 2, 0, 3},
    {"C=C1C=C1", 4, 4, 4, 0, 0},
    {"S=C1C=CC=CC=C1", 8, 8, 6, 0, 7},
    {"O=C1C=CC(=O)C=C1", 8, 8, 4, 0, 0},
    {"C=C1C=CC=CC1=C", 8, 8, 8, 0, 6},
    {"[CH-]1C=CC=C1", 5, 5, 5, -1, 5},
    {"[CH]1C=CC=C1", 5, 5, 5, 0, 0},
    {"[N]1C=CC=C1", 5, 5, 4, 0, 0},
    {"[c]1ccccc1", 6, 6, 5, 0, 6},
    {"[c+]1ccccc1", 6, 6, 5, 1, 0},
    {"C1#CC=CC=C1", 6, 6, 4, 0, 5},
    {"F[S-](F)(F)(F)F.C[Se-]", 8, 6, 3, -2, 0},
    {"c1ccc2ccccccccccccccccccccccccc2c1", 30, 31, 28, 0, 31},
    {"b1ccccc1", 6, 6, 5, 0, 6},
    {"[bH]1cccccc1", 7, 7, 7, 0, 0},
    {"c1cc[te]c1", 5, 5, 4, 0, 5},
    {"c1cc[as]cc1", 6, 6, 5, 0, 0},
    {"O=s1cccc1", 6, 6, 4, 0, 0},
    {"Cp1(C)ccccc1", 8, 8, 11, 0, 0},
    {"C1=C=CC=C1", 5, 5, 4, 0, 0},
    {"c1ccc2cccc2cc1", 10, 11, 8, 0, 10},
    {"c1cc2cccc3C=Cc(c1)c23", 12, 14, 8, 0, 11},
    {"c1cc2cc3ccc(cc4ccc(cc5ccc(cc1n2)[nH]5)n4)[nH]3", 24, 28, 14, 0, 22},
    {"C1=CC2=CC=CC=C(C=C1)C2", 11, 12, 10, 0, 0},
    {"c1ccccn1->[Pt]", 7, 7, 5, 0, 6},
    {"[Pt]<-[NH3]", 2, 1, 3, 0, 0},
    {FULLERENE, 60, 90, 0, 0, 90},
};

static void counts_are_rdkits_in_any_order_of_atoms(void) {
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof counted / sizeof *counted; i++) {
        gospa_molecule *molecule = read_smiles(counted[i].smiles);
        gospa_counts got = gospa_molecule_counts(molecule);
        if (!CHECK(got.atoms == counted[i].atoms && got.bonds == counted[i].bonds &&
                   got.hydrogens == counted[i].hydrogens && got.charge == counted[i].charge &&
                   got.aromatic_bonds == counted[i].aromatic_bonds))
            printf("    %s: %d %d %d %d %d\n", counted[i].smiles, got.atoms, got.bonds,
                   got.hydrogens, got.charge, got.aromatic_bonds);
        for (int trial = 0; trial < 10; trial++)
            CHECK(survives_shuffle(molecule, trial % 2, &seed) == 1);
        gospa_molecule_free(molecule);
    }
}

static void the_reference_spellings_are_one_molecule(void) {
    FILE *file = fopen("tests/samples/smiles/same-molecule.csv", "r");
    char line[300], *cells[3];
    int rows = 0;
    while (file && fgets(line, sizeof line, file))
        if (split_cells(line, cells, 3) == 3 && rows++ > 0 &&
            !CHECK(spell_one_molecule(cells[1], cells[2])))
            printf("    %s\n", cells[0]);
    if (CHECK(rows > 90))
        fclose(file);
}

static void groups_take_one_form(void) {
    static const char *const pairs[][2] = {{"C[S+](C)[O-]", "CS(C)=O"},
                                           {"C[S+2](C)([O-])[O-]", "CS(C)(=O)=O"},
                                           {"C[P+]([O-])([O-])C", "CP(=O)([O-])C"},
                                           {"[O-][s+]1cccc1", "O=S1C=CC=C1"},
                                           {"C[N-][N+]#N", "CN=[N+]=[N-]"},
                                           {"N#[N+][CH2-]", "C=[N+]=[N-]"},
                                           {"C=N#N", "C=[N+]=[N-]"},
                                           {"CC#N=O", "CC#[N+][O-]"},
                                           {"CN(C)(C)=O", "C[N+](C)(C)[O-]"},
                                           {"OCl=O", "O[Cl+][O-]"},
                                           {"OBr(=O)=O", "O[Br+]([O-])=O"},
                                           {"OI(=O)(=O)=O", "O[I+3]([O-])([O-])[O-]"},
                                           {"[Pt]N(C)(C)C", "[Pt]<-N(C)(C)C"},
                                           {"C1=CC=CC=N1[Pt]", "c1ccccn1->[Pt]"},
                                           {"N->1CCN->[Cu]1", "[Cu]<-1<-NCCN1"},
                                           {"N->1CCN->[Cu]<-1", "N1CCN->[Cu]<-1"},
                                           {"C1=CC2=C3C=CC=CC3=C2C=C1", "c1ccc2c(c1)-c1ccccc1-2"},
                                           {" CCO\tethanol\r\n", "CCO"},
                                           {"c1=cc=cc=c1", "c1ccccc1"},
                                           {"C/C=C\\\\C", "CC=CC"},
                                           {"C[CH2] |^1:1| ethyl", "C[CH2]"},
                                           {"CCO 12", "CCO"},
                                           {"CCO 1001", "CCO"},
                                           {"CCO C11", "CCO"}};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        if (!CHECK(spell_one_molecule(pairs[i][0], pairs[i][1])))
            printf("    %s\n", pairs[i][0]);
    CHECK(!spell_one_molecule("Cc1ccccc1C", "Cc1cccc(C)c1"));
    CHECK(!spell_one_molecule("O=I(=O)C", "[O-][I+2]([O-])C"));
    CHECK(!spell_one_molecule("[O-][N+]#N", "O=[N+]=[N-]"));
}

static void check_refusal(const char *smiles, gospa_status status, size_t column,
                          const char *cause) {
    gospa_molecule *molecule;
    gospa_error error;
    CHECK(gospa_molecule_from_smiles(NULL, smiles, &molecule, &error) == error.status && !molecule);
    if (!CHECK(error.status == status && error.column == column && strstr(error.message, cause)))
        printf("    %.80s: column %d: %s\n", smiles, (int)error.column, error.message);
}

static void the_reference_mistakes_are_named_and_placed(void) {
    static const struct {
        size_t column;
        const char *cause;
    } expected[] = {{2, "ring 1 is never"},
                    {17, "branch is never"},
                    {6, "closing parenthesis"},
                    {3, "bracket is never"},
                    {8, "no atom after"},
                    {3, "to itself"},
                    {4, "already bonded"},
                    {2, "two digits"},
                    {8, "[Na]"},
                    {2, "[Si]"},
                    {3, "chlorine"},
                    {2, "condensed formula"},
                    {3, "charge"},
                    {1, "'Ph'"},
                    {2, "R-group"},
                    {2, "SMARTS"},
                    {12, "reaction"},
                    {1, "InChI"},
                    {1, "missing value"},
                    {1, "missing value"},
                    {1, "spreadsheet"},
                    {9, "Unicode minus"},
                    {3, "URL-encoded"},
                    {5, "[nH]"},
                    {9, "[nH]"},
                    {2, "[n+]"},
                    {1, "not in a ring"},
                    {2, "plus charge"},
                    {2, "C has 5 bonds"},
                    {2, "plus charge"}};
    FILE *file = fopen("tests/samples/smiles/invalid-smiles.csv", "r");
    char line[300], *cells[3];
    size_t row = 0, rows = sizeof expected / sizeof *expected;
    if (!CHECK(file && fgets(line, sizeof line, file)))
        return;
    for (; row < rows && fgets(line, sizeof line, file) && split_cells(line, cells, 3) == 3; row++)
        check_refusal(cells[0],
                      strcmp(cells[2], "syntax") ? GOSPA_ERROR_CHEMISTRY : GOSPA_ERROR_FORMAT,
                      expected[row].column, expected[row].cause);
    CHECK(row == rows && !fgets(line, sizeof line, file));
    fclose(file);
}

static void other_mistakes_are_too(void) {
    static const struct {
        const char *smiles;
        size_t column;
        const char *cause;
    } malformed[] = {{" ", 1, "empty"},
                     {"50-00-0", 1, "CAS"},
                     {"ethanol", 1, "name"},
                     {"(C)C", 1, "before"},
                     {"C()", 3, "before"},
                     {"C..C", 3, "before"},
                     {"C.=C", 3, "before"},
                     {"C(1C)", 3, "before"},
                     {"C.", 2, "dot"},
                     {"C==C", 2, "no atom"},
                     {"C=(C)", 2, "no atom"},
                     {"CO-", 3, "[O-]"},
                     {"C=1CC-1", 7, "another bond"},
                     {"N->1CC[Cu]->1", 13, "another bond"},
                     {"C%(12", 2, "parentheses"},
                     {"C]", 2, "never opened"},
                     {"C<C", 2, "out of place"},
                     {"C~C", 2, "SMARTS"},
                     {"CBR", 2, "bromine"},
                     {"CK", 2, "[K]"},
                     {"C\xff", 2, "0xFF"},
                     {"[Zz]", 1, "'[Zz]'"},
                     {"[N+H4]", 1, "order"},
                     {"[f]", 1, "not an atom"},
                     {"[C:]", 3, "out of place"},
                     {"[C+16]", 3, "at most 15"},
                     {"[C@TB21]", 4, "1 to 20"},
                     {"CC(=O) O", 7, "white space"},
                     {"  C(", 4, "never closed"}};
    for (size_t i = 0; i < sizeof malformed / sizeof *malformed; i++)
        check_refusal(malformed[i].smiles, GOSPA_ERROR_FORMAT, malformed[i].column,
                      malformed[i].cause);
    check_refusal("C*", GOSPA_ERROR_UNSUPPORTED, 2, "wildcard");
    check_refusal("C[*:1]", GOSPA_ERROR_UNSUPPORTED, 3, "wildcard");
    check_refusal("c1cccc1", GOSPA_ERROR_CHEMISTRY, 6, "no double bond");
    check_refusal("Cc1(C)ccccc1(C)C", GOSPA_ERROR_CHEMISTRY, 2, "four neighbours");
    check_refusal("FB(F)(F)F", GOSPA_ERROR_CHEMISTRY, 2, "minus charge");
    check_refusal("C[O-]C", GOSPA_ERROR_CHEMISTRY, 2, "charge -1 has 2");
    check_refusal("FCl(=O)=O", GOSPA_ERROR_CHEMISTRY, 2, "at most 1");
    check_refusal("C[H]C", GOSPA_ERROR_CHEMISTRY, 2, "H has 2");
    check_refusal(NULL, GOSPA_ERROR_ARGUMENT, 0, "null");
}

static gospa_status read_under_a_cap(char *smiles, int aromatic_bonds) {
    gospa_context context = {0};
    gospa_molecule *molecule;
    gospa_status status;
    context.memory_limit = 8 << 20;
    status = gospa_molecule_from_smiles(&context, smiles, &molecule, NULL);
    CHECK(gospa_molecule_counts(molecule).aromatic_bonds == aromatic_bonds);
    gospa_molecule_free(molecule);
    free(smiles);
    return status;
}

static void huge_texts_are_read_or_refused(void) {
    CHECK(read_under_a_cap(repeated("", "(", 1 << 20, ""), 0) == GOSPA_ERROR_FORMAT);
    CHECK(read_under_a_cap(repeated("", "C(", 1 << 19, ""), 0) == GOSPA_ERROR_LIMIT);
    CHECK(read_under_a_cap(repeated("", "C", GOSPA_MAX_ATOMS, ""), 0) == GOSPA_OK);
    CHECK(read_under_a_cap(repeated("", "C", GOSPA_MAX_ATOMS, "C"), 0) == GOSPA_ERROR_LIMIT);
    CHECK(read_under_a_cap(repeated("C", "11", GOSPA_MAX_BONDS, "11"), 0) == GOSPA_ERROR_LIMIT);
    CHECK(read_under_a_cap(repeated("c1", "c", 9996, "c1"), 9998) == GOSPA_OK);
    /* A belt of 40 benzene rings, which has 2^40 shortest ways round. */
    CHECK(read_under_a_cap(repeated("C2", "c1ccc(cc1)", 40, "C=2"), 240) == GOSPA_OK);
    CHECK(read_under_a_cap(repeated("c12ccc(cc1)", "c1ccc(cc1)", 38, "c1ccc2cc1"), 240) ==
          GOSPA_OK);
}

static gospa_status read_and_free(const gospa_context *context, void *smiles) {
    gospa_molecule *molecule;
    gospa_status status = gospa_molecule_from_smiles(context, (char *)smiles, &molecule, NULL);
    gospa_molecule_free(molecule);
    return status;
}

static void every_allocation_may_fail(void) {
    char smiles[] = "[H]c1ccc%50cccc%50cc1 azulene";
    check_every_interruption(read_and_free, smiles);
}

int main(void) {
    RUN(counts_are_rdkits_in_any_order_of_atoms);
    RUN(the_reference_spellings_are_one_molecule);
    RUN(groups_take_one_form);
    RUN(the_reference_mistakes_are_named_and_placed);
    RUN(other_mistakes_are_too);
    RUN(huge_texts_are_read_or_refused);
    RUN(every_allocation_may_fail);
    return check_exit_status();
}
