/* What must hold for the result of any reader of molecules. */
#ifndef FUZZ_MOLECULE_H
#define FUZZ_MOLECULE_H

#define GOSPA_STATIC
#define GOSPA_IMPLEMENTATION
#include "../molecules.h"

#define REQUIRE(condition) (CHECK(condition) ? (void)0 : (fflush(stdout), abort()))

static void require_sound_copies(const gospa_molecule *molecule) {
    gospa_counts counts = gospa_molecule_counts(molecule);
    for (unsigned options = 0; options < 4; options++) {
        gospa_molecule *copy;
        gospa_counts copied;
        gospa_status status = gospa_molecule_copy(NULL, molecule, options, &copy, NULL);
        REQUIRE(status == GOSPA_OK || status == GOSPA_ERROR_LIMIT);
        copied = gospa_molecule_counts(copy);
        if (copy && !(options & GOSPA_LARGEST_FRAGMENT))
            REQUIRE(copied.atoms == counts.atoms && copied.bonds == counts.bonds &&
                    copied.hydrogens == counts.hydrogens && copied.charge == counts.charge);
        gospa_molecule_free(copy);
    }
}

static void require_loadable(const gospa_molecule *molecule) {
    static unsigned char bytes[1 << 18];
    gospa_writer writer = {bytes, sizeof bytes, 0};
    gospa_call call;
    gospa_reader reader = {&call, bytes, 0};
    gospa_put_molecule(&writer, molecule);
    reader.left = writer.size;
    gospa_begin(&call, NULL, NULL);
    REQUIRE(gospa_get_molecule(&reader, &call.scratch) && reader.left == 0);
    gospa_end(&call);
}

/* Frees the molecule. */
static void require_sound_result(gospa_status status, gospa_molecule *molecule,
                                 const gospa_error *error) {
    uint64_t seed = 1;
    REQUIRE((status == GOSPA_OK) == (molecule != NULL) && status == error->status);
    if (!molecule) {
        REQUIRE(status >= GOSPA_ERROR_LIMIT && status <= GOSPA_ERROR_UNSUPPORTED &&
                *error->message);
        REQUIRE(error->line || error->column || status == GOSPA_ERROR_LIMIT);
        for (const char *c = error->message; *c; c++)
            REQUIRE(*c >= ' ' && *c <= '~');
        return;
    }
    /* A hydrogen that bridges or is bound datively does not come back from a count. */
    if (molecule->drawn_count == 0 && molecule->loose_hydrogens == 0)
        REQUIRE(survives_shuffle(molecule, 1, &seed) != 0);
    require_sound_copies(molecule);
    require_loadable(molecule);
    gospa_molecule_free(molecule);
}

#endif
