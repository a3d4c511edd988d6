/* Any text as a SMILES. */
#include "molecule.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char *text = (char *)calloc(size + 1, 1);
    gospa_molecule *molecule;
    gospa_error error;
    gospa_status status;
    memcpy(text, bytes, size);
    status = gospa_molecule_from_smiles(NULL, text, &molecule, &error);
    REQUIRE(error.column <= size + 1);
    require_sound_result(status, molecule, &error);
    free(text);
    return 0;
}
