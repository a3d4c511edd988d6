/* The builder, the matching, copies and storage. */
#define GOSPA_STATIC
#define GOSPA_IMPLEMENTATION
#include "carbon.h"
#include "host.h"
#include "molecules.h"

static gospa_molecule *copy_of(const char *smiles, unsigned options) {
    gospa_molecule *molecule, *copy;
    CHECK(gospa_molecule_from_smiles(NULL, smiles, &molecule, NULL) == GOSPA_OK);
    CHECK(gospa_molecule_copy(NULL, molecule, options, &copy, NULL) == GOSPA_OK);
    gospa_molecule_free(molecule);
    return copy;
}

static void the_graph_has_elements_and_bond_orders(void) {
    static const double weights[] = {3, 1, 1.5, 1.5, 1.5, 1.5, 1.5};
    gospa_molecule *molecule = copy_of("N#Cc1ccco1", 0), *other = copy_of("O=C->[Cu]$[Cu]", 0);
    gospa_graph graph = gospa_molecule_graph(molecule);
    CHECK(graph.node_count == 7 && graph.edge_count == 7 && !graph.directed);
    CHECK(graph.labels[0] == 7 && graph.labels[1] == 6 && graph.labels[6] == 8);
    for (int edge = 0; edge < graph.edge_count; edge++)
        CHECK(graph.weights[edge] == weights[edge]);
    CHECK(gospa_molecule_atom(molecule, 2).ring_size == 5 &&
          gospa_molecule_atom(molecule, 2).aromatic);
    CHECK(gospa_molecule_bond(molecule, 1).ring_size == 0);
    CHECK(gospa_molecule_bond(molecule, 2).kekule == GOSPA_BOND_DOUBLE);
    CHECK(gospa_molecule_atom(molecule, -1).number == -1);
    CHECK(gospa_molecule_atom(molecule, 7).element == 0 &&
          gospa_molecule_bond(molecule, -1).type == 0);
    graph = gospa_molecule_graph(other);
    CHECK(graph.weights[0] == 2 && graph.weights[1] == 1 && graph.weights[2] == 4);
    CHECK(gospa_molecule_graph(NULL).node_count == 0 && !gospa_element_symbol(0));
    CHECK(strcmp(gospa_element_symbol(79), "Au") == 0 && !gospa_element_symbol(119));
    gospa_molecule_free(molecule);
    gospa_molecule_free(other);
}

/* Pyrrole, with its N-H drawn as the first atom. */
static gospa_status build_pyrrole(const gospa_context *context, void *unused) {
    gospa_atom atoms[6] = {{0}};
    gospa_bond bonds[6] = {{0}};
    gospa_molecule *molecule, *copy = NULL;
    gospa_status status;
    (void)unused;
    for (int i = 0; i < 6; i++) {
        atoms[i].element = i == 0 ? 1 : i == 1 ? 7 : 6;
        bonds[i].from = i;
        bonds[i].to = i % 5 + 1;
        bonds[i].type = i == 0 ? GOSPA_BOND_SINGLE : GOSPA_BOND_AROMATIC;
    }
    status = gospa_molecule_from_atoms(context, atoms, 6, bonds, 6, &molecule, NULL);
    if (status == GOSPA_OK) {
        CHECK(gospa_molecule_atom(molecule, 0).number == 1);
        CHECK(gospa_molecule_counts(molecule).hydrogens == 5);
        status = gospa_molecule_copy(context, molecule, GOSPA_LARGEST_FRAGMENT, &copy, NULL);
    }
    gospa_molecule_free(molecule);
    gospa_molecule_free(copy);
    return status;
}

static void a_host_builds_and_copies_under_any_shortage(void) {
    check_every_interruption(build_pyrrole, NULL);
}

static void a_hosts_mistakes_are_named(void) {
    static const struct {
        int element, charge, hydrogens, to, type;
        gospa_status status;
        size_t item;
    } cases[] = {{6, 0, 3, 1, 1, GOSPA_OK, 0},
                 {0, 0, 0, 1, 1, GOSPA_ERROR_ARGUMENT, 2},
                 {6, -16, 0, 1, 1, GOSPA_ERROR_ARGUMENT, 2},
                 {6, 0, -1, 1, 1, GOSPA_ERROR_ARGUMENT, 2},
                 {6, 0, 0, 2, 1, GOSPA_ERROR_ARGUMENT, 0},
                 {6, 0, 0, 1, 0, GOSPA_ERROR_ARGUMENT, 0},
                 {6, 0, 0, 0, 1, GOSPA_ERROR_FORMAT, 1},
                 {6, 0, 4, 1, 1, GOSPA_ERROR_CHEMISTRY, 2}};
    gospa_atom atoms[2] = {{0}};
    gospa_bond bond = {0};
    gospa_molecule *molecule;
    gospa_error error;
    atoms[0].element = 6;
    for (size_t i = 0; i < GOSPA_COUNT_OF(cases); i++) {
        atoms[1].element = cases[i].element;
        atoms[1].charge = cases[i].charge;
        atoms[1].hydrogens = cases[i].hydrogens;
        bond.to = cases[i].to;
        bond.type = (gospa_bond_type)cases[i].type;
        gospa_molecule_from_atoms(NULL, atoms, 2, &bond, 1, &molecule, &error);
        CHECK(error.status == cases[i].status && error.item == cases[i].item);
        gospa_molecule_free(molecule);
    }
    CHECK(gospa_molecule_from_atoms(NULL, NULL, 1, NULL, 0, &molecule, NULL) ==
          GOSPA_ERROR_ARGUMENT);
    CHECK(gospa_molecule_from_atoms(NULL, atoms, 1, NULL, 0, NULL, NULL) == GOSPA_ERROR_ARGUMENT);
    CHECK(gospa_molecule_from_atoms(NULL, atoms, SIZE_MAX, NULL, 0, &molecule, NULL) ==
          GOSPA_ERROR_LIMIT);
    CHECK(gospa_molecule_copy(NULL, NULL, 0, &molecule, NULL) == GOSPA_ERROR_ARGUMENT);
    CHECK(gospa_molecule_from_atoms(NULL, NULL, 0, NULL, 0, &molecule, NULL) == GOSPA_OK);
    gospa_molecule_free(molecule);
}

static int has_perfect_matching(const unsigned *neighbours, unsigned unmatched) {
    int atom = 0;
    if (!unmatched)
        return 1;
    while (!(unmatched >> atom & 1))
        atom++;
    for (int other = atom + 1; unmatched >> other; other++)
        if ((unmatched & neighbours[atom]) >> other & 1 &&
            has_perfect_matching(neighbours, unmatched ^ 1u << atom ^ 1u << other))
            return 1;
    return 0;
}

/* Random graphs are full of odd rings, and so of blossoms within blossoms. */
static void the_matching_agrees_with_brute_force(void) {
    uint64_t seed = 7;
    int perfect = 0, trials = 4000;
    for (int trial = 0; trial < trials; trial++) {
        int count = 2 * random_int(&seed, 2, 12), matched;
        unsigned neighbours[24] = {0};
        gospa_matching matching;
        gospa_draft draft;
        gospa_call call;
        gospa_begin(&call, NULL, NULL);
        gospa_begin_draft(&draft, &call, &call.error.item);
        gospa_reserve_draft(&draft, 24, 48);
        draft.atom_count = count;
        for (int i = 0; i < count * 3 / 2; i++) {
            int a = i % count, b = random_int(&seed, 0, count - 1);
            if (a == b || neighbours[a] >> b & 1)
                continue;
            neighbours[a] |= 1u << b;
            neighbours[b] |= 1u << a;
            draft.bonds[draft.bond_count].aromatic = 1;
            gospa_draft_add_bond(&draft, a, b, GOSPA_BOND_SINGLE, 0);
        }
        CHECK(gospa_link_draft(&draft) & gospa_new_matching(&draft, &matching));
        for (int atom = 0; atom < count; atom++)
            matching.atoms[atom].wanted = 1;
        perfect += matched = gospa_match(&matching) < 0;
        CHECK(matched == has_perfect_matching(neighbours, (1u << count) - 1));
        for (int atom = 0; matched && atom < count; atom++) {
            int mate = matching.atoms[atom].mate;
            CHECK(neighbours[atom] >> mate & 1 && matching.atoms[mate].mate == atom);
        }
        gospa_rewind(&call, &draft.arena, NULL);
    }
    CHECK(perfect > trials / 2 && perfect < trials - 100);
}

static void graphene_is_read_and_a_tangle_is_refused(void) {
    gospa_context context = {0};
    gospa_molecule *molecule;
    context.memory_limit = 8 << 20;
    CHECK(build_carbon(&context, new_graphene(100, 99), &molecule) == GOSPA_OK);
    CHECK(gospa_molecule_counts(molecule).aromatic_bonds == 100 * 98 + 99 * 99 / 2 + 1);
    gospa_molecule_free(molecule);
    CHECK(build_carbon(&context, new_tangle(GOSPA_MAX_ATOMS), &molecule) == GOSPA_ERROR_LIMIT);
}

static void hydrogens_become_nodes_and_keep_their_numbers(void) {
    static const int numbers[] = {1, 3, 0, 4, -1, -1}, bearers[] = {0, 1, 1, 1};
    gospa_molecule *molecule = copy_of("[H]O.[H+]", 0), *again;
    CHECK(gospa_molecule_counts(molecule).hydrogens == 3 &&
          gospa_molecule_counts(molecule).charge == 1);
    gospa_molecule_free(molecule);
    molecule = copy_of("[H]O1.[H+].C1[2H]", GOSPA_HYDROGEN_NODES);
    CHECK(gospa_molecule_graph(molecule).node_count == 6);
    for (int node = 0; node < 6; node++) {
        gospa_atom atom = gospa_molecule_atom(molecule, node);
        CHECK(atom.number == numbers[node] && atom.hydrogens == 0 &&
              (atom.element == 1) == (node > 1));
        CHECK(node < 2 || gospa_molecule_bond(molecule, node - 1).from == bearers[node - 2]);
    }
    CHECK(gospa_molecule_counts(molecule).bonds == 1 &&
          gospa_molecule_counts(molecule).hydrogens == 5);
    CHECK(gospa_molecule_copy(NULL, molecule, 4, &again, NULL) == GOSPA_ERROR_ARGUMENT);
    gospa_molecule_free(molecule);
}

static void too_many_hydrogen_nodes_are_refused(void) {
    gospa_molecule *molecule, *copy;
    CHECK(build_carbon(NULL, new_carbon(GOSPA_MAX_ATOMS / 5 + 1), &molecule) == GOSPA_OK);
    CHECK(gospa_molecule_copy(NULL, molecule, GOSPA_HYDROGEN_NODES, &copy, NULL) ==
          GOSPA_ERROR_LIMIT);
    gospa_molecule_free(molecule);
}

static void the_largest_fragment_does_not_depend_on_the_order(void) {
    static const char *const pairs[][2] = {{"[Na+].[H+].CC(=O)[O-].O", "CC(=O)[O-]"},
                                           {"OS(=O)(=O)O.CCCCN", "CCCCN"},
                                           {"CO.CS", "CS"},
                                           {"CCCO.CC(C)O", "CC(C)O.CCCO"},
                                           {"Cc1ccccc1C.Cc1ccc(C)cc1", "Cc1ccc(C)cc1.Cc1ccccc1C"},
                                           {"[H][H]", "[H+]"}};
    gospa_molecule *x, *y;
    for (size_t i = 0; i < GOSPA_COUNT_OF(pairs); i++) {
        x = copy_of(pairs[i][0], GOSPA_LARGEST_FRAGMENT);
        y = copy_of(pairs[i][1], GOSPA_LARGEST_FRAGMENT);
        CHECK(same_molecule(x, y));
        gospa_molecule_free(x);
        gospa_molecule_free(y);
    }
    x = copy_of("[H]Cl.[H+].CN[H]", GOSPA_LARGEST_FRAGMENT | GOSPA_HYDROGEN_NODES);
    CHECK(gospa_molecule_atom(x, 0).number == 3 && gospa_molecule_atom(x, 2).number == 5);
    CHECK(gospa_molecule_graph(x).node_count == 7 && gospa_molecule_counts(x).charge == 0);
    gospa_molecule_free(x);
}

/* Loads bytes, and says whether they give this molecule (1), another (0) or an error (-1). */
static int loads_as(const unsigned char *bytes, size_t size, const gospa_molecule *molecule) {
    gospa_call call;
    gospa_reader reader = {&call, bytes, size};
    const gospa_molecule *loaded;
    int result;
    gospa_begin(&call, NULL, NULL);
    loaded = gospa_get_molecule(&reader, &call.scratch);
    result = loaded ? same_molecule(molecule, loaded) : -1;
    for (int end = 0; loaded && end < 2 * loaded->edge_count; end++)
        CHECK(loaded->ends[end] < loaded->node_count && loaded->ends[end] != loaded->ends[end ^ 1]);
    CHECK(gospa_end(&call) == (loaded ? GOSPA_OK : GOSPA_ERROR_FORMAT));
    return result;
}

static void a_stored_molecule_comes_back_or_is_refused(void) {
    gospa_molecule *molecule = copy_of("[O-]C(=O)c1cc[nH]c1.[H+]", 0);
    unsigned char bytes[200];
    gospa_writer writer = {bytes, sizeof bytes, 0};
    int refused = 0;
    gospa_put_molecule(&writer, molecule);
    CHECK(writer.size == 12 + 8 * 7 + 8 * 8 && loads_as(bytes, writer.size, molecule) == 1);
    for (size_t at = 0; at < writer.size; at++) {
        CHECK(loads_as(bytes, at, molecule) == -1);
        for (int bit = 0; bit < 8; bit++) {
            bytes[at] ^= (unsigned char)(1 << bit);
            refused += loads_as(bytes, writer.size, molecule) < 0;
            bytes[at] ^= (unsigned char)(1 << bit);
        }
    }
    CHECK(refused > 4 * (int)writer.size);
    gospa_molecule_free(molecule);
}

int main(void) {
    RUN(the_graph_has_elements_and_bond_orders);
    RUN(a_host_builds_and_copies_under_any_shortage);
    RUN(a_hosts_mistakes_are_named);
    RUN(the_matching_agrees_with_brute_force);
    RUN(graphene_is_read_and_a_tangle_is_refused);
    RUN(hydrogens_become_nodes_and_keep_their_numbers);
    RUN(too_many_hydrogen_nodes_are_refused);
    RUN(the_largest_fragment_does_not_depend_on_the_order);
    RUN(a_stored_molecule_comes_back_or_is_refused);
    return check_exit_status();
}
