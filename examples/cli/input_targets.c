#include "input_targets.h"

#include "alloc.h"
#include "input.h"
#include "input_number.h"
#include "text.h"

#include <math.h>
#include <string.h>

static void drop_missing(Dataset *data, int are_classes) {
    for (Record *record = data->records; record < data->records + data->count; record++) {
        if (record->label && is_missing(record->label, are_classes)) {
            free(record->label);
            record->label = NULL;
        }
    }
}

/* The marks under which to read 1.234 and 1,234. */
typedef struct Marks {
    DecimalMark for_point, for_comma;
    int is_guess; /* nothing in the file shows that 1.234 is a decimal */
} Marks;

/* The mark that more of the column's values show to be decimal is so here too. On a tie it is the
   point, but not between semicolons, which are chosen where the comma is. The other mark is taken
   for thousands only if the user says so. */
static Marks settle_marks(const Options *options, const Dataset *data, int separator) {
    size_t points = 0, commas = 0;
    if (options->decimal) {
        DecimalMark given = same_word(options->decimal, "comma") ? MARK_COMMA : MARK_POINT;
        return (Marks){given, given, 0};
    }
    for (size_t i = 0; i < data->count; i++) {
        DecimalMark mark = data->records[i].label ? mark_shown(data->records[i].label) : 0;
        points += mark == MARK_POINT;
        commas += mark == MARK_COMMA;
    }
    if (commas > points)
        return (Marks){MARK_UNKNOWN, MARK_COMMA, 0};
    if (commas == points && separator == ';')
        return (Marks){MARK_UNKNOWN, MARK_UNKNOWN, 0};
    return (Marks){MARK_POINT, MARK_UNKNOWN, commas == points && separator != ','};
}

/* Returns null, or why the record's target is no number. It tells of a guess once. */
static const char *read_value(const char *name, Record *record, Marks *marks) {
    double unused;
    DecimalMark mark = strchr(record->label, ',') ? marks->for_comma : marks->for_point;
    const char *cause = parse_number(record->label, mark, &record->value);
    if (!cause && marks->is_guess && parse_number(record->label, MARK_UNKNOWN, &unused)) {
        note("%s, row %zu: '%s' and its like are read as decimals; if the point sets off "
             "thousands, give --decimal comma",
             name, record->row, record->label);
        marks->is_guess = 0;
    }
    return cause;
}

size_t read_values(const Options *options, Dataset *data, int separator) {
    size_t bad = 0;
    drop_missing(data, 0);
    Marks marks = settle_marks(options, data, separator);
    for (Record *record = data->records; record < data->records + data->count; record++) {
        if (!record->label || record->fault)
            continue;
        const char *cause = read_value(data->name, record, &marks);
        if (cause) {
            record->value = NAN;
            record->fault = format_text("the target '%.60s' %s", record->label, cause);
            report_bad_record(options, data->name, record);
            bad++;
        }
    }
    return bad;
}

int same_class(const char *a, const char *b) {
    double x, y;
    return same_word(a, b) ||
           (!parse_number(a, MARK_POINT, &x) && !parse_number(b, MARK_POINT, &y) && x == y);
}

int find_class(const Dataset *data, const char *name) {
    for (int i = 0; i < data->class_count; i++)
        if (same_class(data->class_names[i], name))
            return i;
    return -1;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void read_classes(Dataset *data) {
    drop_missing(data, 1);
    data->class_names = allocate(GOSPA_MAX_CLASSES, sizeof *data->class_names);
    for (const Record *record = data->records; record < data->records + data->count; record++) {
        if (!record->label || record->fault || find_class(data, record->label) >= 0)
            continue;
        if (data->class_count == GOSPA_MAX_CLASSES)
            fail("%s has more than the limit of %d classes; is the target a measurement?",
                 data->name, GOSPA_MAX_CLASSES);
        data->class_names[data->class_count++] = record->label;
    }
    qsort(data->class_names, (size_t)data->class_count, sizeof *data->class_names, compare_names);
    for (Record *record = data->records; record < data->records + data->count; record++)
        if (record->label && !record->fault)
            record->value = find_class(data, record->label);
}
