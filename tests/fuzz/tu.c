/* The four files of a TU folder, parted by form feeds: any bytes give sound graphs or a message. */
#define GOSPA_MLG_IMPLEMENTATION
#include "gospa_mlg.h"

/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "../../examples/cli/alloc.c"
#include "../../examples/cli/messages.c"
#include "../../examples/cli/tu_numbers.c"
#include "../../examples/cli/tu_parse.c"
/* NOLINTEND(bugprone-suspicious-include) */

static void try_set(const TuText *texts, int attributes) {
    TuSet set = parse_tu(texts, attributes);
    gospa_mlg_options options = gospa_mlg_defaults();
    gospa_mlg *mlg = NULL;
    options.samples = 5;
    if (*set.fault ? set.graphs || set.faulty_line == 0 || !texts[set.faulty_file].bytes
                   : gospa_mlg_fit(NULL, set.graphs, set.count, &options, &mlg, NULL) ==
                         GOSPA_ERROR_ARGUMENT)
        abort();
    gospa_mlg_free(mlg);
    free_tu_set(&set);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    TuText texts[TU_FILE_COUNT] = {{0}};
    size_t at = 0;
    for (int file = 0; file < TU_FILE_COUNT && (at <= size || file <= TU_EDGES); file++) {
        size_t length = 0;
        while (at + length < size && bytes[at + length] != '\f')
            length++;
        char *copy = allocate(length, 1); /* of its own, so that reading past its end is seen */
        if (length > 0)
            memcpy(copy, bytes + at, length);
        texts[file] = (TuText){copy, length};
        at += length + 1;
    }
    try_set(texts, 0);
    try_set(texts, 1);
    for (int file = 0; file < TU_FILE_COUNT; file++)
        free((void *)texts[file].bytes);
    return 0;
}
