/* What the terms on counts see of a molecule. */
#define GOSPA_STATIC
#include "../src/core/api.h"

#include "../src/chem/module.h"
#include "../src/model/index.h"
#include "check.h"

/* Everything is in the call's memory. */
typedef struct reading {
    gospa_call call;
    gospa_skeleton skeleton;
    gospa_profile profile;
} reading;

static void read_smiles(const char *smiles, reading *got) {
    gospa_molecule *molecule = NULL;
    memset(got, 0, sizeof *got);
    gospa_begin(&got->call, NULL, NULL);
    if (!CHECK(gospa_molecule_from_smiles(NULL, smiles, &molecule, NULL) == GOSPA_OK &&
               gospa_skeleton_new(&got->call, molecule, &got->skeleton) &&
               gospa_profile_new(&got->call, &got->call.scratch, &got->skeleton, &got->profile)))
        abort();
    gospa_molecule_free(molecule);
}

/* The values are RDKit's MolLogP. */
static void logp_is_wildman_and_crippens(void) {
    static const struct {
        const char *smiles;
        double logp;
    } cases[] = {{"O", -0.8247},
                 {"N", 0.1620},
                 {"CC(C)CC(C)(C)O", 1.8034},
                 {"CC(=O)Oc1ccccc1C(=O)O", 1.3101},
                 {"Cn1cnc2c1c(=O)n(C)c(=O)n2C", -1.0293},
                 {"Cc1ccc(cc1N)[N+](=O)[O-]", 1.4854},
                 {"FC(F)c1c(Cl)c(Br)c(I)c(F)c1S", 5.0725},
                 {"C=CC#N", 0.6960},
                 {"C=Cc1ccsc1-c1ccco1", 3.6511},
                 {"CS(=O)(=O)NC(=O)NCC[NH3+]", -2.5129},
                 {"COP(=O)(O)OC", 0.3796},
                 {"C[n+]1ccccc1C=NO", 0.3192},
                 {"CN(C)c1ccc(cc1)C(=N)N", 1.0367},
                 {"CC(=O)c1ccccc1P(C)C", 2.2560},
                 {"C[N+]#[C-]", 0.5355},
                 {"CSCCOO", 0.8390},
                 {"C[N+](C)(C)CC[O-]", -0.9471},
                 {"CC(=O)[O-].[Cl-]", -4.2398}};
    for (size_t k = 0; k < GOSPA_COUNT_OF(cases); k++) {
        reading got;
        read_smiles(cases[k].smiles, &got);
        CHECK_NEAR(gospa_logp(&got.skeleton), cases[k].logp, 1e-4);
        gospa_end(&got.call);
    }
}

/* Of each molecule's first atom. */
static void roles_are_a_chemists(void) {
    static const struct {
        const char *smiles;
        gospa_role role;
    } cases[] = {{"OC(C)=O", GOSPA_ACID},
                 {"[O-]S(C)(=O)=O", GOSPA_ACID},
                 {"N(C(C)=O)S(C)(=O)=O", GOSPA_ACID},
                 {"[nH]1nnnc1C", GOSPA_ACID},
                 {"[nH]1nnc(C)n1", GOSPA_ACID},
                 {"[nH]1ccnc1", GOSPA_DONOR_NITROGEN},
                 {"Nc1ccccc1", GOSPA_DONOR_NITROGEN},
                 {"N(C)(C)C", GOSPA_BASE},
                 {"N=C(N)N", GOSPA_BASE},
                 {"N(O)=C(N)C", GOSPA_ACCEPTOR_NITROGEN},
                 {"n1ccccc1", GOSPA_ACCEPTOR_NITROGEN},
                 {"n1(C)cccc1", GOSPA_PLANAR_NITROGEN},
                 {"NC(C)=O", GOSPA_AMIDE_NH},
                 {"N(C)(C)C=O", GOSPA_AMIDE_NITROGEN},
                 {"Oc1ccccc1", GOSPA_HYDROXYL},
                 {"O=CC", GOSPA_OXO},
                 {"O(C)C", GOSPA_ETHER},
                 {"IC", GOSPA_HALOGEN},
                 {"SC", GOSPA_OTHER_ATOM}};
    for (size_t k = 0; k < GOSPA_COUNT_OF(cases); k++) {
        reading got;
        read_smiles(cases[k].smiles, &got);
        if (!CHECK(gospa_role_of(&got.skeleton, 0) == cases[k].role))
            printf("    %s\n", cases[k].smiles);
        gospa_end(&got.call);
    }
}

static double compared(const char *a, const char *b, gospa_family family) {
    reading x, y;
    gospa_index index;
    double product;
    float result = -1;
    read_smiles(a, &x);
    read_smiles(b, &y);
    if (CHECK(gospa_index_new(&x.call, &x.call.scratch, &x.profile, 1, &index)))
        gospa_index_compare(&index, &y.profile, (int)family, 1, &product, &result);
    gospa_end(&x.call);
    gospa_end(&y.call);
    return result;
}

static void spelling_changes_no_count(void) {
    const char *a = "CC(=O)Nc1ccc(O)cc1C#N", *b = "N#CC1=CC(O[H])=CC=C1NC(C)=O";
    CHECK(compared(a, b, GOSPA_GROUPS) == compared(a, a, GOSPA_GROUPS));
    CHECK(compared(a, b, GOSPA_ENVIRONMENTS) == 1);
    for (int family = GOSPA_PROPERTIES; family < GOSPA_FAMILIES; family++) {
        CHECK(compared(a, b, (gospa_family)family) == 0);
        CHECK(compared(a, "CC(=O)Nc1ccc(O)cc1C=O", (gospa_family)family) > 0);
    }
}

/* Ethane's pairs, 0, 0 and 1 bonds apart, count 2, 3 and 1 times at 0, 1 and 2. Propane's count 3,
   5, 3 and 1 times. */
static void pairs_are_blurred_by_one_bond(void) {
    double expected =
        pow(sqrt(3) - sqrt(2), 2) + pow(sqrt(5) - sqrt(3), 2) + pow(sqrt(3) - 1, 2) + 1;
    CHECK_NEAR(compared("CC", "CCC", GOSPA_PAIRS), expected, 1e-5);
    CHECK(compared("C=CCC=C", "C=CCCCC=C", GOSPA_CONJUGATED_PAIRS) == 0);
    CHECK(compared("C=CCC=C", "C=CC=CC", GOSPA_CONJUGATED_PAIRS) > 0);
}

int main(void) {
    RUN(logp_is_wildman_and_crippens);
    RUN(roles_are_a_chemists);
    RUN(spelling_changes_no_count);
    RUN(pairs_are_blurred_by_one_bond);
    return check_exit_status();
}
