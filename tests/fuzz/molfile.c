/* Any bytes as an SD file. */
#include "molecule.h"

static void require_inside(gospa_text part, const char *text, size_t size) {
    REQUIRE(part.size == 0 || (part.start >= text && part.start + part.size <= text + size));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const char *text = (const char *)bytes;
    for (size_t length; (length = gospa_sd_record_size(text, size, 1)) > 0; size -= length) {
        size_t streamed = gospa_sd_record_size(text, (size + length) / 2 - 1, 0);
        gospa_sd_field fields[4];
        size_t count = gospa_sd_fields(text, length, fields, 4);
        gospa_molecule *molecule;
        gospa_error error;
        gospa_status status = gospa_molecule_from_molfile(NULL, text, length, &molecule, &error);
        REQUIRE(length <= size && (streamed == 0 || streamed == length));
        require_sound_result(status, molecule, &error);
        require_inside(gospa_sd_title(text, length), text, length);
        for (size_t i = 0; i < count && i < 4; i++) {
            require_inside(fields[i].name, text, length);
            require_inside(fields[i].value, text, length);
        }
        text += length;
    }
    return 0;
}
