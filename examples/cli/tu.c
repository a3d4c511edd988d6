#include "tu.h"

#include "alloc.h"
#include "platform.h"
#include "input_source.h"
#include "text.h"
#include "tu_parse.h"

#include <string.h>

/* The folder and NAME, from whichever of the two needed files is there. */
static char *find_stem(const char *folder, const char *const *endings) {
    for (int file = TU_INDICATOR; file <= TU_EDGES; file++) {
        char *name = find_in_folder(folder, endings[file]), *stem;
        if (!name)
            continue;
        name[strlen(name) - strlen(endings[file])] = '\0';
        stem = format_text("%s%s%s", folder, ends_with(folder, "/") ? "" : "/", name);
        free(name);
        return stem;
    }
    fail("%s: this is no TU folder: it has no NAME%s and no NAME%s", folder, endings[TU_EDGES],
         endings[TU_INDICATOR]);
}

static TuText read_text(const char *path, TuFile file, int attributes) {
    TuText text = {NULL, 0};
    if (path_kind(path) != PATH_ABSENT)
        text.bytes = read_whole_file(path, &text.size);
    else if (file == TU_CLASSES)
        note("%s is missing, so the graphs have no classes", path);
    else if (file == TU_NODES && !attributes)
        note("%s is missing, so the nodes have no labels", path);
    else
        fail("%s is missing", path);
    return text;
}

/* Lawful, but also the only sign of a file of edges that is empty or cut short. */
static void note_edgeless(const TuSet *set, const char *stem, const char *ending) {
    size_t count = 0;
    for (size_t i = 0; i < set->count; i++)
        count += set->graphs[i].node_count > 1 && set->graphs[i].edge_count == 0;
    if (count > 0)
        note("%s%s has no edge for %zu graph%s of several nodes", stem, ending, count,
             plural(count));
}

static void add_graphs(TuSet *set, Dataset *out) {
    for (size_t i = 0; i < set->count; i++) {
        Record *record = add_record(out);
        record->has_graph = 1;
        record->graph = set->graphs[i];
        record->label = set->classes ? format_text("%d", set->classes[i]) : NULL;
        record->storage = set->storage;
        set->storage = NULL;
    }
}

void read_tu_folder(const char *folder, int attributes, Dataset *out) {
    const char *const endings[TU_FILE_COUNT] = {
        "_graph_indicator.txt", "_A.txt", "_graph_labels.txt",
        attributes ? "_node_attributes.txt" : "_node_labels.txt"};
    char *stem = find_stem(folder, endings);
    TuText texts[TU_FILE_COUNT];
    for (int file = 0; file < TU_FILE_COUNT; file++) {
        char *path = format_text("%s%s", stem, endings[file]);
        texts[file] = read_text(path, (TuFile)file, attributes);
        free(path);
    }
    TuSet set = parse_tu(texts, attributes);
    if (*set.fault)
        fail("%s%s, line %zu: %s", stem, endings[set.faulty_file], set.faulty_line, set.fault);
    note_edgeless(&set, stem, endings[TU_EDGES]);
    add_graphs(&set, out);
    free_tu_set(&set);
    for (int file = 0; file < TU_FILE_COUNT; file++)
        free((void *)texts[file].bytes);
    free(stem);
}
