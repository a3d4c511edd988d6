/* MOL and SD files, clean and as programs really write them. */
#include "host.h"
#include "molecules.h"

#define HEAD "title\n  program\n\n"
#define COUNTS(pair) HEAD pair "  0  0  0  0  0  0  0  0999 V2000\n"
#define AT "    0.0000    0.0000    0.0000 "
#define END "M  END\n"
#define METHANOL_TABLE AT "C   0  0\n" AT "O   0  0\n  1  2  1  0\n"
#define METHANOL COUNTS("  2  1") METHANOL_TABLE
#define PYRROLE_RING AT "N\n" AT "C\n" AT "C\n" AT "C\n" AT "C\n"
#define PYRROLE_BONDS "  1  2  4\n  2  3  4\n  3  4  4\n  4  5  4\n  5  1  4\n"
#define WITH_THREE_NEIGHBOURS AT "C   0  0  0  2  0  3\n"
#define V30(line) "M  V30 " line "\n"
#define V3000(counts)                                                                              \
    HEAD "  0  0  0     0  0            999 V3000\n" V30("BEGIN CTAB") V30("COUNTS " counts)
#define BLOCK(name, lines) V30("BEGIN " name) lines V30("END " name)
#define TWO_ATOMS(second) V3000("2 1") BLOCK("ATOM", V30("1 C 0 0 0 0") V30(second))
#define PAIR(second, bond) TWO_ATOMS(second) BLOCK("BOND", V30(bond))
#define METHANOL3 PAIR("2 O 0 0 0 0", "1 1 1 2")
#define END3 V30("END CTAB") END

static int reads_as(const char *text, size_t size, const char *smiles) {
    gospa_molecule *expected, *got;
    gospa_error error;
    int same;
    gospa_molecule_from_smiles(NULL, smiles, &expected, NULL);
    gospa_molecule_from_molfile(NULL, text, size, &got, &error);
    same = same_molecule(expected, got);
    if (!same)
        printf("    not %s: line %d: %s\n", smiles, (int)error.line, error.message);
    gospa_molecule_free(expected);
    gospa_molecule_free(got);
    return same;
}

static void tables_give_their_molecules(void) {
    static const char *const cases[][2] = {
        {"CO", METHANOL END},
        {"CO", "\n\n\n  2  1\n" METHANOL_TABLE},
        {"CO", "\xef\xbb\xbf  2  1  0 V2000\n" METHANOL_TABLE "\nM END"},
        {"CO", "123456\n\n\n  2  1\n" METHANOL_TABLE END},
        {"CO", METHANOL "A    1\nC1\nG    1  2\nM  CHG\nS  SKP  1\nM  ALS\nV    1 a\n" END},
        {"CO", METHANOL "M  STY  3   1 SUP   2 MUL   3 DAT\nM  ISO  1   1  13\n$$$$\n"},
        {"C[O-]", COUNTS("  2  1") AT "C\n" AT "O   0  5\n  1  2  1\n" END},
        {"C[O-]", COUNTS("  2  1") AT "  C 0  0\n" AT "  O 0  5\n  1  2  1\n" END},
        {"C[O-]", COUNTS("  2  1") AT "C\n-12" AT "O   0  5\n  1  2  1\n" END},
        {"[CH2+]O", COUNTS("  2  1") AT "C\n" AT "O   0  5\n  1  2  1\nM  CHG  1   1   1\n" END},
        {"[CH2+][O-]", METHANOL "M  CHG  1   1   1\nM  CHG  1   2  -1\n" END},
        {"[CH][O]", METHANOL "M  RAD  2   1   3   2   2\n" END},
        {"[CH3]", COUNTS("  1  0") AT "C   0  4\n" END},
        {"[SH4].[Na].[NaH].[Fe]", COUNTS("  4  0") AT
         "S   0  0  0  0  0  4\n" AT "Na  0  0  0  0  0 15\n" AT "Na\n" AT "Fe\n" END},
        {"[SH]1=CC=CC=C1", COUNTS("  6  6") AT
         "S   0  0  0  0  0  4\n" AT "C\n" AT "C\n" AT "C\n" AT "C\n" AT
         "C\n  1  2  4\n  2  3  4\n  3  4  4\n  4  5  4\n  5  6  4\n  6  1  4\n" END},
        {"C[N+](=O)[O-]", COUNTS("  4  3") AT "C\n" AT "N   0  0  0  0  0  5\n" AT "O\n" AT
                                              "O\n  1  2  1\n  2  3  2\n  2  4  2\n" END},
        {"Cl", COUNTS("  2  1") AT "CL\n" AT "D\n  1  2  1\n" END},
        {"[NH3]->[Cu]", COUNTS("  2  1") AT "N\n" AT "Cu\n  1  2  9\n" END},
        {"[NH3]->[Cu]", COUNTS("  2  1") AT "N   0  0  0  0  0  3\n" AT "Cu\n  1  2  9\n" END},
        {"[NH3]->[Cu]",
         COUNTS("  2  1") AT "N\n" AT "Cu\n  1  2  8\nM  SAL   1  2   1   2\nM  SDT   1 "
                             "MRV_COORDINATE_BOND_TYPE\nM  SED   1 1\n" END},
        {"[cH+]1cc1", COUNTS("  6  6") WITH_THREE_NEIGHBOURS WITH_THREE_NEIGHBOURS AT
         "C   0  3\n" AT "H\n" AT "H\n" AT
         "H\n  1  2  4\n  2  3  4\n  3  1  4\n  1  4  1\n  2  5  1\n  3  6  1\n" END},
        {"c1cc[nH]c1", COUNTS("  6  6") PYRROLE_RING AT "H\n" PYRROLE_BONDS "  1  6  1\n" END},
        {"c1cc[nH]c1",
         COUNTS("  5  5") PYRROLE_RING PYRROLE_BONDS "M  SAL   1  1   1\nM  SED   1 IMPL_H1\n" END},
        {"CO", METHANOL3 BLOCK("COLLECTION", V30("MDLV30/STEABS ATOMS=(1 1)")) "\n" END3},
        {"C[O-]", PAIR("70 O 0 0 0 0 ch-\nM  V30 g=-1 HCOUNT=0", "9 1 70 - \nM  V30 1") END3},
        {"C[S]", PAIR("2 S 0 0 0 0 RAD=2", "1 1 1 2") END3},
        {"C[SH3]", PAIR("2 S 0 0 0 0 VAL=4", "1 1 1 2") END3},
        {"C[S]", PAIR("2 S 0 0 0 0 VAL=-1", "1 1 1 2") END3},
        {"C.O", PAIR("2 O 0 0 0 0", "1 10 1 2") END3},
        {"C[SH3]",
         PAIR("2 S 0 0 0 0", "1 1 1 2") BLOCK(
             "SGROUP", V30("1 DAT 0 ATOMS=(1 2) FIELDDISP=\" a ATOMS=(1 1)\" FIELDDATA=IMPL_H3"))
             END3}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        CHECK(reads_as(cases[i][1], strlen(cases[i][1]), cases[i][0]));
}

static void columns_may_touch(void) {
    char *text = (char *)malloc(8000), *at = text;
    gospa_molecule *molecule;
    at += sprintf(at, COUNTS("101104"));
    for (int atom = 0; atom < 101; atom++)
        at += sprintf(at, "-1000.0000-1000.0000-1000.0000 C\n");
    for (int bond = 0; bond < 104; bond++)
        at += sprintf(at, "%3d%3d  1\n", bond % 100 + 1, bond < 100 ? bond + 2 : bond - 3);
    at += sprintf(at, END);
    CHECK(gospa_molecule_from_molfile(NULL, text, (size_t)(at - text), &molecule, NULL) ==
          GOSPA_OK);
    CHECK(gospa_molecule_counts(molecule).bonds == 104 &&
          gospa_molecule_bond(molecule, 99).to == 100);
    gospa_molecule_free(molecule);
    free(text);
}

typedef struct refusal {
    size_t line;
    const char *cause, *text;
} refusal;

static void check_refusals(const refusal *cases, size_t count, gospa_status status) {
    for (size_t i = 0; i < count; i++) {
        gospa_molecule *molecule;
        gospa_error error;
        gospa_molecule_from_molfile(NULL, cases[i].text, strlen(cases[i].text), &molecule, &error);
        if (!CHECK(error.status == status && !molecule && error.line == cases[i].line &&
                   strstr(error.message, cases[i].cause)))
            printf("    %s: line %d: %s\n", cases[i].cause, (int)error.line, error.message);
    }
}

static void queries_and_polymers_are_refused_by_name(void) {
    static const refusal cases[] = {
        {5, "wildcard", COUNTS("  1  0") AT "Q\n" END},
        {5, "atom list", COUNTS("  1  0") AT "L\n" END},
        {5, "R-group", COUNTS("  1  0") AT "R#\n" END},
        {5, "'NO'", COUNTS("  1  0") AT "NO\n" END},
        {9, "'OMe'", METHANOL "A    1\nOMe\n" END},
        {6, "polymer", COUNTS("  1  0") AT "*\nM  STY  2   1 SUP   2 SRU\n" END},
        {7, "query", COUNTS("  2  1") AT "C\n" AT "C\n  1  2  8\n" END},
        {7, "type '5'", COUNTS("  2  1") AT "C\n" AT "C\n  1  2  5\n" END},
        {8, "atom list", METHANOL "M  ALS   1  1 F N\n" END},
        {8, "query", METHANOL "M  SUB  1   1   2\n" END},
        {8, "R-group", METHANOL "M  RGP  1   1   1\n" END},
        {8, "zero-order", METHANOL "M  ZBO  1   1   0\n" END},
        {1, "reaction", "$RXN\n"},
        {1, "R-group", "$MDL  REV  1\n"},
        {9, "atom list", PAIR("2 [N,O] 0 0 0 0", "1 1 1 2") END3},
        {9, "RBCNT", PAIR("2 C 0 0 0 0 RBCNT=2", "1 1 1 2") END3},
        {9, "R-group", PAIR("2 R# 0 0 0 0 RGROUPS=(1 1)", "1 1 1 2") END3},
        {9, "polymer", PAIR("2 Ala 0 0 0 0 ATTCHORD=(2 1 Al)", "1 1 1 2") END3},
        {12, "TOPO", PAIR("2 C 0 0 0 0", "1 1 1 2 TOPO=1") END3},
        {14, "LINKNODE", METHANOL3 V30("LINKNODE 1 3 2 1 2 1 2") END3},
        {15, "polymer", METHANOL3 BLOCK("SGROUP", V30("1 COP 0")) END3},
        {15, "R-group", METHANOL3 V30("END CTAB") V30("BEGIN RGROUP 1") END},
        {15, "polymer", METHANOL3 V30("END CTAB") V30("BEGIN TEMPLATE") END}};
    check_refusals(cases, sizeof cases / sizeof *cases, GOSPA_ERROR_UNSUPPORTED);
}

static void damage_is_named_with_its_line(void) {
    static const refusal cases[] = {
        {1, "empty", " \n$$$$\n"},
        {4, "empty", COUNTS("  0  0") END},
        {6, "empty", V3000("0 0") END3},
        {4, "not a molfile", "smiles\nCCO\n"},
        {7, "atom 3 of 3", COUNTS("  3  1") METHANOL_TABLE END},
        {8, "bond 2 of 2", COUNTS("  2  2") METHANOL_TABLE END},
        {7, "more atoms or bonds", COUNTS("  2  0") METHANOL_TABLE END},
        {5, "column 32", COUNTS("  1  0") "0.0 0.0 0.0 C 0 0\n" END},
        {6, "cut short", COUNTS("  2  1") AT "C\n$$$$\n" METHANOL END},
        {7, "no M  END", METHANOL},
        {6, "atoms 1 and 2", COUNTS("  1  1") AT "C\n  1  2  1\n" END},
        {8, "already bonded", COUNTS("  2  2") METHANOL_TABLE "  2  1  1\n" END},
        {5, "charge code is 'x'", COUNTS("  1  0") AT "C   0  x\n" END},
        {8, "atom is '3'", METHANOL "M  CHG  1   3   1\n" END},
        {8, "entry 2", METHANOL "M  CHG  2   1   1\n" END},
        {8, "column 1", METHANOL " M  CHG  1   1   1\n" END},
        {8, "V3000", METHANOL V30("BEGIN CTAB") END},
        {14, "END CTAB", METHANOL3 END},
        {14, "must start", METHANOL3 "text\n" END3},
        {14, "second COUNTS", METHANOL3 V30("COUNTS 9 9") END3},
        {14, "second block", METHANOL3 V30("BEGIN ATOM") END3},
        {9, "index 1", PAIR("1 O 0 0 0 0", "1 1 1 2") END3},
        {12, "index 5", PAIR("2 O 0 0 0 0", "1 1 1 5") END3},
        {12, "missing", PAIR("2 O 0 0 0 0", "1 1 1") END3},
        {11, "0 bonds", TWO_ATOMS("2 O 0 0 0 0") END3},
        {15, "more bonds", METHANOL3 BLOCK("BOND", V30("2 1 1 2")) END3},
        {10, "more atoms", TWO_ATOMS("2 O 0 0 0 0\nM  V30 3 O 0 0 0 0") END3},
        {8, "0 atoms", V3000("1 0") BLOCK("ATOM", "") END3},
        {7, "no block", V3000("1 0") END3}};
    static const refusal huge = {6, "10000", V3000("999999999 0") END3};
    static const refusal no_hydrogen = {5, "hydrogen",
                                        COUNTS("  5  5") PYRROLE_RING PYRROLE_BONDS END};
    check_refusals(cases, sizeof cases / sizeof *cases, GOSPA_ERROR_FORMAT);
    check_refusals(&huge, 1, GOSPA_ERROR_LIMIT);
    check_refusals(&no_hydrogen, 1, GOSPA_ERROR_CHEMISTRY);
}

static int text_is(gospa_text text, const char *expected) {
    return text.size == strlen(expected) && memcmp(text.start, expected, text.size) == 0;
}

#define FIELD "> <mass>\n32.04\n\n"

/* Each file ends in methanol with its title and its mass, after so many other records. Every prefix
   of a stream must give the same first record, or ask for more. */
static void check_last_record(const char *text, size_t size, int before) {
    gospa_sd_field field;
    size_t length;
    for (;; before--, text += length, size -= length) {
        length = gospa_sd_record_size(text, size, 1);
        for (size_t seen = 0; seen <= size; seen++) {
            size_t streamed = gospa_sd_record_size(text, seen, 0);
            CHECK(streamed == 0 || streamed == length);
        }
        if (before == 0)
            break;
        CHECK(gospa_sd_record_size(text, size, 0) == length);
    }
    CHECK(reads_as(text, length, "CO") && text_is(gospa_sd_title(text, length), "title"));
    CHECK(gospa_sd_fields(text, length, &field, 1) == 1 && text_is(field.name, "mass") &&
          text_is(field.value, "32.04"));
    CHECK(gospa_sd_record_size(text + length, size - length, 1) == 0);
}

static void records_survive_their_neighbours_and_line_ends(void) {
    static const struct {
        int before;
        const char *text;
    } files[] = {{0, METHANOL END FIELD "$$$$\n\n \n"},
                 {0, METHANOL END "\n\n>  <mass>  (1)\n 32.04 \n$$$$"},
                 {0, METHANOL "> <mass>\n\n32.04"},
                 {1, METHANOL END "$$$$ \n\n" METHANOL END FIELD},
                 {1, METHANOL END "$$$$\ntitle\n  program\n  2  1\n" METHANOL_TABLE END FIELD},
                 {1, "$$$$\n" METHANOL END FIELD},
                 {1, "rubbish\n$$$$\n" METHANOL3 END3 FIELD},
                 {2, METHANOL END METHANOL END FIELD METHANOL END FIELD},
                 {1, COUNTS("999999") AT "C\n" METHANOL END FIELD},
                 {1, METHANOL END "> <drawing>\n" METHANOL END "\n$$$$\n" METHANOL END FIELD}};
    static const char *const line_ends[] = {"\n", "\r\n", "\r"};
    for (size_t i = 0; i < 3 * sizeof files / sizeof *files; i++) {
        char text[2000];
        size_t size = 0;
        for (const char *c = files[i / 3].text; *c; c++)
            size += (size_t)sprintf(text + size, "%.*s", *c == '\n' ? 2 : 1,
                                    *c == '\n' ? line_ends[i % 3] : c);
        check_last_record(text, size, files[i / 3].before);
    }
}

static void fields_and_titles_are_text(void) {
    static const char record[] = "  program\n\n  2  1\n" METHANOL_TABLE END
                                 "> <IC50 (>1)>\n>1000\n\n> 25 <note>\none\n\ntwo\n> <none>\n\n> "
                                 "DT7 \n$$$$$\n\n$$$$\n" FIELD;
    gospa_sd_field fields[5];
    CHECK(gospa_sd_title(record, sizeof record - 1).size == 0);
    CHECK(gospa_sd_fields(record, sizeof record - 1, NULL, 0) == 4);
    CHECK(gospa_sd_fields(record, sizeof record - 1, fields, 5) == 4);
    CHECK(text_is(fields[0].name, "IC50 (>1)") && text_is(fields[0].value, ">1000"));
    CHECK(text_is(fields[1].name, "note") && text_is(fields[1].value, "one\n\ntwo"));
    CHECK(text_is(fields[2].name, "none") && fields[2].value.size == 0);
    CHECK(text_is(fields[3].name, "DT7") && text_is(fields[3].value, "$$$$$"));
    CHECK(gospa_sd_record_size(NULL, 9, 1) == 0 && gospa_sd_title(NULL, 0).size == 0);
}

static gospa_status read_sample(const gospa_context *context, void *path) {
    FILE *file = fopen((const char *)path, "rb");
    char text[2000];
    size_t size = file ? fread(text, 1, sizeof text, file) : 0;
    gospa_molecule *molecule;
    gospa_status status = gospa_molecule_from_molfile(context, text, size, &molecule, NULL);
    if (molecule)
        CHECK(reads_as(text, size, *text == 's' ? "CC(=O)[O-].[Na+]" : "c1cc[n-]c1.[K+]"));
    gospa_molecule_free(molecule);
    if (file)
        fclose(file);
    return status;
}

static void every_allocation_may_fail(void) {
    char v2000[] = "tests/samples/molfile/salts.sdf",
         v3000[] = "tests/samples/molfile/pyrrolide.mol";
    check_every_interruption(read_sample, v2000);
    check_every_interruption(read_sample, v3000);
}

int main(void) {
    RUN(tables_give_their_molecules);
    RUN(columns_may_touch);
    RUN(queries_and_polymers_are_refused_by_name);
    RUN(damage_is_named_with_its_line);
    RUN(records_survive_their_neighbours_and_line_ends);
    RUN(fields_and_titles_are_text);
    RUN(every_allocation_may_fail);
    return check_exit_status();
}
