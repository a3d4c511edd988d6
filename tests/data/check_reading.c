/* The SMILES and molfile readers on the public files, against RDKit's counts. */
#include "../molecules.h"
#include "tu_set.h"

#define RING_SYSTEMS 3999
#define MOLFILE_RECORDS 90
#define MOST_FILE_BYTES (1 << 20)

static int cell_is(const char *cell, int number) {
    return strtol(cell, NULL, 10) == number;
}

/* The cells are atoms, bonds, hydrogens and charge. */
static int counts_agree(const gospa_molecule *molecule, char *const *cells) {
    gospa_counts counts = gospa_molecule_counts(molecule);
    return molecule && cell_is(cells[0], counts.atoms) && cell_is(cells[1], counts.bonds) &&
           cell_is(cells[2], counts.hydrogens) && cell_is(cells[3], counts.charge);
}

/* The spellings of a molecule are on adjacent rows. */
static void ring_systems_have_rdkits_counts_and_one_graph(void) {
    FILE *file = open_shared("data/smiles/ring-systems.csv");
    gospa_molecule *first = NULL;
    int rows = 0, counted = 0, aromatic = 0, molecules = 0, split = 0, is_split = 0, id = -1;
    char line[1000], *cells[8];
    CHECK(fgets(line, sizeof line, file));
    for (; fgets(line, sizeof line, file) && split_cells(line, cells, 8) == 8; rows++) {
        gospa_molecule *molecule;
        gospa_molecule_from_smiles(NULL, cells[0], &molecule, NULL);
        counted += counts_agree(molecule, cells + 3);
        aromatic += molecule && cell_is(cells[7], gospa_molecule_counts(molecule).aromatic_bonds);
        if (cell_is(cells[2], id)) {
            int differs = !is_split && !same_molecule(first, molecule);
            split += differs;
            is_split |= differs;
            gospa_molecule_free(molecule);
        } else {
            gospa_molecule_free(first);
            first = molecule;
            id = (int)strtol(cells[2], NULL, 10);
            is_split = 0;
            molecules++;
        }
    }
    printf("of %d rows, %d have RDKit's counts and %d its aromatic bonds; %d of %d molecules have "
           "one graph\n",
           rows, counted, aromatic, molecules - split, molecules);
    CHECK(molecules == RING_SYSTEMS && split <= 0.005 * molecules);
    CHECK(counted >= 0.999 * rows && aromatic >= 0.99 * rows);
    gospa_molecule_free(first);
    fclose(file);
}

/* Records count from 1. */
static gospa_molecule *read_record(const char *name, long record, gospa_error *error) {
    char *path = format_text("data/molfiles/%s", name), *text = allocate(MOST_FILE_BYTES, 1);
    FILE *file = open_shared(path);
    size_t size = fread(text, 1, MOST_FILE_BYTES, file), at = 0;
    gospa_molecule *molecule;
    while (--record > 0)
        at += gospa_sd_record_size(text + at, size - at, 1);
    CHECK(at < size && size < MOST_FILE_BYTES);
    gospa_molecule_from_molfile(NULL, text + at, size - at, &molecule, error);
    fclose(file);
    free(text);
    free(path);
    return molecule;
}

static void each_record_is_the_molecule_of_its_smiles(void) {
    FILE *file = open_shared("data/molfiles/expected.csv");
    char line[2000], *cells[7];
    int rows = 0;
    CHECK(fgets(line, sizeof line, file));
    for (; fgets(line, sizeof line, file) && split_cells(line, cells, 7) == 7; rows++) {
        gospa_error error;
        gospa_molecule *got = read_record(cells[0], strtol(cells[1], NULL, 10), &error), *expected;
        gospa_molecule_from_smiles(NULL, cells[2], &expected, NULL);
        if (!CHECK(*cells[2] ? counts_agree(got, cells + 3) && same_molecule(expected, got)
                             : !got && strstr(error.message, "empty")))
            printf("    %s, record %s: %s\n", cells[0], cells[1], error.message);
        gospa_molecule_free(got);
        gospa_molecule_free(expected);
    }
    CHECK(rows == MOLFILE_RECORDS);
    fclose(file);
}

static void queries_and_polymers_are_refused_with_their_cause(void) {
    static const char *const cases[][2] = {
        {"refuse/rdkit_Sgroups_SRU_02.mol", "polymer"},
        {"refuse/rdkit_bond-query.mol", "bond type"},
        {"refuse/rdkit_list-query.mol", "atom list"},
        {"refuse/rdkit_query_A.v3k.mol", "wildcard"},
        {"refuse/rdkit_rgroups1.mol", "R-group"},
        {"refuse/rdkit_sgroups_and_remove_atoms_5.mol", "polymer"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        gospa_error error;
        CHECK(!read_record(cases[i][0], 1, &error));
        if (!CHECK(error.status == GOSPA_ERROR_UNSUPPORTED && strstr(error.message, cases[i][1])))
            printf("    %s: %s\n", cases[i][0], error.message);
    }
}

int main(void) {
    RUN(ring_systems_have_rdkits_counts_and_one_graph);
    RUN(each_record_is_the_molecule_of_its_smiles);
    RUN(queries_and_polymers_are_refused_with_their_cause);
    return check_exit_status();
}
