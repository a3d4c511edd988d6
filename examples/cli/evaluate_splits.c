#include "evaluate_splits.h"

#include "alloc.h"
#include "input_source.h"

#include <string.h>

#define DEFAULT_FOLDS 10
#define MOST_SPLITS 100000

/* Identical molecules, which move as one. */
typedef struct Group {
    size_t first, size;
    double stratum;
    uint64_t draw;
} Group;

/* The test records are those whose mark is `test_mark`. */
static void add_split(Splits *splits, const size_t *marks, size_t test_mark, size_t count) {
    if (splits->count == MOST_SPLITS)
        fail("more than the limit of %d splits", MOST_SPLITS);
    splits->items = grow(splits->items, &splits->capacity, splits->count + 1, sizeof(Split));
    Split *split = &splits->items[splits->count++];
    size_t test_count = 0;
    for (size_t i = 0; i < count; i++)
        test_count += marks[i] == test_mark;
    *split = (Split){.training = allocate(count - test_count, sizeof(size_t)),
                     .test = allocate(test_count, sizeof(size_t))};
    for (size_t i = 0; i < count; i++) {
        if (marks[i] == test_mark)
            split->test[split->test_count++] = i;
        else
            split->training[split->training_count++] = i;
    }
    splits->test_count += test_count;
}

/* Marks with its number each row that the line holds, and consumes it. Returns how many. */
static size_t mark_line(Source *source, size_t *line_of_row, size_t row_count) {
    size_t size = next_line(source, 0), line = source->line, count = 0;
    char *text = copy_span(source->buffer + source->start, size);
    consume(source, size);
    text[strcspn(text, "#")] = '\0';
    for (char *word = strtok(text, " \t\r\n,;"); word; word = strtok(NULL, " \t\r\n,;"), count++) {
        double row = word[strspn(word, "0123456789")] ? 0 : strtod(word, NULL);
        if (row < 1 || row > (double)row_count)
            fail("%s, line %zu: '%.40s' is no row; they run from 1 to %zu", source->name, line,
                 word, row_count);
        if (line_of_row[(size_t)row] == line)
            fail("%s, line %zu: row %s is there twice", source->name, line, word);
        line_of_row[(size_t)row] = line;
    }
    free(text);
    return count;
}

Splits read_splits(const char *path, const Dataset *data, size_t row_count) {
    Splits splits = {.per_round = 1};
    size_t *line_of_row = allocate(row_count + 1, sizeof(size_t));
    size_t *marks = allocate(data->count, sizeof(size_t)), listed = 0;
    Source source;
    const char *cause = open_source(&source, path);
    if (cause)
        fail("%s: %s", source.name, cause);
    while (peek(&source, 0) != EOF) {
        size_t line = source.line, count = mark_line(&source, line_of_row, row_count);
        if (count == 0)
            continue;
        listed += count;
        for (size_t i = 0; i < data->count; i++)
            marks[i] = line_of_row[data->records[i].row];
        add_split(&splits, marks, line, data->count);
        const Split *split = &splits.items[splits.count - 1];
        if (split->test_count == 0 || split->training_count < 2)
            fail("%s, line %zu: it leaves too few measured rows to %s", source.name, line,
                 split->test_count ? "train on" : "test");
    }
    if (splits.count == 0)
        fail("%s has no splits", source.name);
    if (listed > splits.test_count)
        note("%s: left out %zu test row%s, bad or with no target", source.name,
             listed - splits.test_count, plural(listed - splits.test_count));
    close_source(&source);
    free(marks);
    free(line_of_row);
    return splits;
}

/* Each record's first identical one. Graphs that are no molecules stand alone. */
static size_t *find_identical(const Options *options, const Dataset *data) {
    size_t *first = allocate(data->count, sizeof *first);
    for (size_t i = 0; i < data->count; i++)
        first[i] = i;
    if (data->records->molecule) {
        gospa_molecule **molecules = molecules_of(data);
        gospa_error error;
        check_records(
            gospa_find_identical(&options->context, molecules, data->count, first, &error), &error,
            data);
        free(molecules);
    }
    return first;
}

static Group *find_groups(const Dataset *data, const size_t *first, size_t *count) {
    Group *groups = allocate(data->count, sizeof *groups);
    for (size_t i = 0; i < data->count; i++)
        groups[first[i]].size++;
    *count = 0;
    for (size_t i = 0; i < data->count; i++)
        if (first[i] == i)
            groups[(*count)++] =
                (Group){i, groups[i].size, data->class_count ? data->records[i].value : 0, 0};
    return groups;
}

/* SplitMix64. */
static uint64_t next_draw(uint64_t *state) {
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

static int compare_groups(const void *first, const void *second) {
    const Group *a = first, *b = second;
    if (a->stratum != b->stratum)
        return a->stratum < b->stratum ? -1 : 1;
    return (a->draw > b->draw) - (a->draw < b->draw);
}

/* Shuffles the groups within each class, and deals each to the fold that is smallest so far. */
static void deal(Group *groups, size_t count, size_t folds, uint64_t *state, size_t *fold_of) {
    size_t *sizes = allocate(folds, sizeof *sizes);
    for (size_t i = 0; i < count; i++)
        groups[i].draw = next_draw(state);
    qsort(groups, count, sizeof *groups, compare_groups);
    for (size_t i = 0; i < count; i++) {
        size_t smallest = 0;
        for (size_t fold = 1; fold < folds; fold++)
            smallest = sizes[fold] < sizes[smallest] ? fold : smallest;
        sizes[smallest] += groups[i].size;
        fold_of[groups[i].first] = smallest;
    }
    free(sizes);
}

Splits make_folds(const Options *options, const Dataset *data) {
    size_t *first = find_identical(options, data), group_count;
    size_t *fold_of = allocate(data->count, sizeof *fold_of);
    Group *groups = find_groups(data, first, &group_count);
    Splits splits = {.per_round = options->folds > 0 ? (size_t)options->folds : DEFAULT_FOLDS};
    uint64_t state = (uint64_t)options->seed;
    if (group_count < 3)
        fail("%s has %zu distinct measured record%s, too few to cross-validate", data->name,
             group_count, plural(group_count));
    if (splits.per_round > group_count) {
        splits.per_round = group_count;
        note("with %zu distinct records, each is a fold of its own", group_count);
    }
    for (int round = 0; round == 0 || round < options->repeats; round++) {
        deal(groups, group_count, splits.per_round, &state, fold_of);
        for (size_t i = 0; i < data->count; i++)
            fold_of[i] = fold_of[first[i]];
        for (size_t fold = 0; fold < splits.per_round; fold++)
            add_split(&splits, fold_of, fold, data->count);
    }
    free(groups);
    free(fold_of);
    free(first);
    return splits;
}

void free_splits(Splits *splits) {
    for (size_t i = 0; i < splits->count; i++) {
        free(splits->items[i].training);
        free(splits->items[i].test);
    }
    free(splits->items);
}
