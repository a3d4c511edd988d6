/* A public TU set with its node labels, for checks and benchmarks. */
#ifndef TU_SET_H
#define TU_SET_H

/* NOLINTBEGIN(bugprone-suspicious-include): the program's own reader */
#include "../../examples/cli/alloc.c"
#include "../../examples/cli/messages.c"
#include "../../examples/cli/tu_numbers.c"
#include "../../examples/cli/tu_parse.c"
/* NOLINTEND(bugprone-suspicious-include) */

static inline FILE *open_shared(const char *name) {
    char *path = format_text("%s/%s", getenv("SHARED") ? getenv("SHARED") : "../shared", name);
    FILE *file = fopen(path, "rb");
    if (!file)
        fail("cannot read %s", path);
    free(path);
    return file;
}

static inline TuSet read_tu_set(const char *name) {
    static const char *const endings[] = {"graph_indicator", "A", "graph_labels", "node_labels"};
    TuText texts[TU_FILE_COUNT];
    for (int i = 0; i < TU_FILE_COUNT; i++) {
        char *path = format_text("data/graphs/%s/%s_%s.txt", name, name, endings[i]);
        FILE *file = open_shared(path);
        fseek(file, 0, SEEK_END);
        size_t size = (size_t)ftell(file);
        char *bytes = allocate(size, 1);
        rewind(file);
        texts[i] = (TuText){bytes, fread(bytes, 1, size, file)};
        fclose(file);
        free(path);
    }
    TuSet set = parse_tu(texts, 0);
    if (*set.fault)
        fail("%s: %s", name, set.fault);
    for (int i = 0; i < TU_FILE_COUNT; i++)
        free((void *)texts[i].bytes);
    return set;
}

#endif
