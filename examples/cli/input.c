#include "input.h"

#include "alloc.h"
#include "platform.h"
#include "progress.h"
#include "input_number.h"
#include "input_sd.h"
#include "input_table.h"
#include "input_targets.h"
#include "text.h"
#include "tu.h"

#include <math.h>
#include <string.h>

#define MOST_RECORDS_HELD 10000000 /* in a command that does not stream */
#define RECORDS_PER_REPORT 1024
#define LINES_TRIED 20 /* for a SMILES, to tell a list: the first may be comments, or bad */

typedef enum InputKind {
    TABLE,
    SD_FILE,
    TU_FOLDER
} InputKind;

enum {
    SMILES_COLUMN,
    ID_COLUMN,
    TARGET_COLUMN,
    COLUMN_COUNT
};

struct Input {
    const Options *options;
    const char *name;
    InputKind kind;
    size_t count, with_graph, bad;

    Source source;
    Table table;
    Column columns[COLUMN_COUNT];
    size_t qualifier_column;
    SdFile sd;
    Dataset folder; /* read at once; its one block of storage outlasts the batches */
};

static void take_form(const Options *options, Record *record) {
    gospa_error error;
    gospa_molecule *as_read = record->molecule;
    if (as_read && chosen_form(options)) {
        if (gospa_molecule_copy(NULL, as_read, chosen_form(options), &record->molecule, &error))
            record->fault = copy_text(error.message);
        gospa_molecule_free(as_read);
    }
    if (record->molecule) {
        record->graph = gospa_molecule_graph(record->molecule);
        record->has_graph = 1;
    }
}

/* The library would take what follows a space for a name, and so read "CC O" as ethane. */
void read_smiles(const Options *options, const char *smiles, Record *record) {
    size_t length = strcspn(smiles, " \t\r\n");
    const char *tail = smiles + length + strspn(smiles + length, " \t");
    gospa_error error;
    if (!*smiles)
        record->fault = copy_text("the SMILES is empty");
    else if (*tail && *tail != '|')
        record->fault = format_text("position %zu: white space inside the SMILES", length + 1);
    else if (gospa_molecule_from_smiles(NULL, smiles, &record->molecule, &error) != GOSPA_OK)
        record->fault = error.column ? format_text("position %zu: %s", error.column, error.message)
                                     : copy_text(error.message);
    take_form(options, record);
}

/* Whether one of the first lines starts with a SMILES alone, or with the word given. */
static int starts_like_list(Source *source, int lines, const char *word) {
    Cells row = {0};
    int is_found = 0;
    for (size_t offset = 0; lines > 0 && !is_found; lines--) {
        gospa_molecule *molecule = NULL;
        offset = split_row(source, offset, BLANKS, 2, &row);
        const char *first = cell_at(&row, 0);
        is_found =
            word ? same_word(first, word)
                 : *first && gospa_molecule_from_smiles(NULL, first, &molecule, NULL) == GOSPA_OK;
        gospa_molecule_free(molecule);
    }
    free_cells(&row);
    return is_found;
}

/* A name may say so. Otherwise, as on standard input, a list has SMILES and no table's header. */
static int is_list(Input *input) {
    Source *source = &input->source;
    if (ends_with(source->name, ".smi") || ends_with(source->name, "smiles") ||
        ends_with(source->name, ".ism") || ends_with(source->name, ".can"))
        return 1;
    int is_named_table = ends_with(source->name, ".csv") || ends_with(source->name, ".tsv");
    if (!is_named_table && starts_like_list(source, 1, NULL))
        return 1;
    size_t width = header_width(source, input->columns, COLUMN_COUNT);
    if (width > 0)
        return width == 1 && !is_named_table && starts_like_list(source, 1, "smiles");
    return !input->options->target && !input->options->smiles &&
           starts_like_list(source, is_named_table ? 1 : LINES_TRIED, NULL);
}

/* A list has its names second, under a heading such as "Name", "zinc_id" or "idnumber". */
static size_t find_name_column(const Cells *header) {
    const char *name = cell_at(header, 1);
    int is_name = contains_word(name, "name") || ends_with(name, "id") || starts_with(name, "id");
    return is_name ? 1 : NO_COLUMN;
}

static size_t find_qualifier_column(const Cells *header, const char *target) {
    size_t index = NO_COLUMN;
    for (size_t i = 0, best = 0; i < header->count; i++) {
        size_t closeness = qualifies(cell_at(header, i), target);
        if (closeness > best) {
            best = closeness;
            index = i;
        }
    }
    return index;
}

static void open_as_table(Input *input) {
    const Options *options = input->options;
    Column *columns = input->columns;
    columns[SMILES_COLUMN] = (Column){.name = options->smiles ? options->smiles : "smiles",
                                      .option = "--smiles",
                                      .may_be_part = !options->smiles};
    columns[ID_COLUMN] = (Column){
        .name = options->id ? options->id : "id", .option = "--id", .is_optional = !options->id};
    columns[TARGET_COLUMN] = (Column){.name = options->target};
    char *message =
        open_table(&input->table, &input->source, is_list(input), columns, COLUMN_COUNT);
    if (message)
        fail("%s", message);
    if (input->table.is_list && columns[ID_COLUMN].index == NO_COLUMN)
        columns[ID_COLUMN].index = find_name_column(&input->table.header);
    input->qualifier_column = options->target && !options->classify
                                  ? find_qualifier_column(&input->table.header, options->target)
                                  : NO_COLUMN;
}

static void open_as_folder(Input *input) {
    const Options *options = input->options;
    if (chosen_form(options))
        fail("%s holds graphs, which have no hydrogens to add or fragments to drop", input->name);
    input->kind = TU_FOLDER;
    read_tu_folder(input->name, options->attributes, &input->folder);
    if (options->target)
        note("%s brings its own classes, so --target is not used", input->name);
}

static void refuse_attributes(const Options *options, const char *name) {
    if (options->attributes)
        fail("%s is no TU folder, so it has no node attributes", name);
}

Input *open_input(const Options *options, const char *path) {
    Input *input = allocate(1, sizeof *input);
    input->options = options;
    input->name = input->folder.name = path;
    if (path_kind(path) == PATH_FOLDER) {
        open_as_folder(input);
        return input;
    }
    const char *cause = open_source(&input->source, path);
    input->name = input->source.name;
    if (cause)
        fail("%s: %s", input->name, cause);
    refuse_attributes(options, input->name);
    input->sd.source = &input->source;
    input->kind = is_sd_file(&input->source) ? SD_FILE : TABLE;
    if (input->kind == TABLE)
        open_as_table(input);
    return input;
}

static int read_table_record(Input *input, Record *record) {
    const Cells *row = &input->table.row;
    if (!next_row(&input->table))
        return 0;
    record->line = input->table.line;
    record->smiles = copy_text(cell_at(row, input->columns[SMILES_COLUMN].index));
    record->id = copy_text(cell_at(row, input->columns[ID_COLUMN].index));
    if (input->options->target)
        record->label = with_qualifier(cell_at(row, input->qualifier_column),
                                       cell_at(row, input->columns[TARGET_COLUMN].index));
    record->fault = row_fault(&input->table);
    if (!record->fault)
        read_smiles(input->options, record->smiles, record);
    return 1;
}

static int read_record(Input *input, Record *record) {
    if (input->kind == TABLE)
        return read_table_record(input, record);
    if (input->kind == SD_FILE) {
        int is_read = read_sd_record(&input->sd, input->options, record);
        take_form(input->options, record);
        return is_read;
    }
    if (input->count == input->folder.count)
        return 0;
    *record = input->folder.records[input->count];
    record->storage = NULL;
    return 1;
}

void report_bad_record(const Options *options, const char *name, const Record *record) {
    char line[40] = "";
    if (record->line)
        snprintf(line, sizeof line, " (line %zu)", record->line);
    note("%s, row %zu%s: %s", name, record->row, line, record->fault);
    if (options->strict)
        fail("stopped at a bad record, as --strict asks");
}

static void complete_record(Input *input, Record *record) {
    record->row = ++input->count;
    record->is_named = record->id && *record->id;
    if (!record->is_named) {
        free(record->id);
        record->id = format_text("%zu", record->row);
    }
    if (!record->smiles)
        record->smiles = copy_text("");
    if (record->has_graph && record->graph.node_count > GOSPA_MAX_NODES && record->molecule &&
        strcmp(input->options->command, "inspect") != 0) {
        record->fault = format_text("%d atoms are beyond the limit of %d for a distance",
                                    record->graph.node_count, GOSPA_MAX_NODES);
        record->has_graph = 0;
    }
    if (record->has_graph)
        record->place = input->with_graph++;
    if (record->fault) {
        input->bad++;
        report_bad_record(input->options, input->name, record);
    }
}

static int append_record(Input *input, Dataset *data) {
    Record record = {.value = NAN};
    if (!read_record(input, &record))
        return 0;
    complete_record(input, &record);
    *add_record(data) = record;
    return 1;
}

size_t read_batch(Input *input, size_t most, Dataset *batch) {
    free_dataset(batch);
    batch->name = input->name;
    while (batch->count < most && append_record(input, batch))
        continue;
    if (input->count == 0)
        fail("%s has no records", input->name);
    return batch->count;
}

double input_progress(const Input *input) {
    return input->kind == TU_FOLDER ? (double)input->count / (double)input->folder.count
                                    : fraction_read(&input->source);
}

void report_bad_count(const char *name, size_t bad, size_t count) {
    if (bad > 0)
        note("%s: %zu of %zu record%s %s bad", name, bad, count, plural(count),
             bad == 1 ? "is" : "are");
}

/* If every record is bad, the cause is likelier in the layout than in the records. */
static void explain_layout(const Input *input) {
    if (input->table.is_list)
        note("%s was read as a list: on each line a SMILES, a blank and a name", input->name);
    else
        note("%s was read as a table of cells between commas, semicolons or tabs, with its SMILES "
             "under '%.80s'",
             input->name, cell_at(&input->table.header, input->columns[SMILES_COLUMN].index));
}

void close_input(Input *input) {
    if (input->kind == SD_FILE)
        close_sd_file(&input->sd, input->options);
    if (input->kind != TU_FOLDER)
        close_source(&input->source);
    else
        free(input->folder.records->storage);
    report_bad_count(input->name, input->bad, input->count);
    if (input->kind == TABLE && input->with_graph == 0)
        explain_layout(input);
    close_table(&input->table);
    free(input->folder.records);
    free(input);
}

Dataset load_dataset(const Options *options, const char *path) {
    Input *input = open_input(options, path);
    Dataset data = {0};
    read_batch(input, 1, &data);
    while (append_record(input, &data)) {
        if (data.count > MOST_RECORDS_HELD)
            fail("%s has more than the limit of %d records", data.name, MOST_RECORDS_HELD);
        if (data.count % RECORDS_PER_REPORT == 0)
            show_progress(NULL, "reading", input_progress(input));
    }
    if (input->kind == TU_FOLDER) {
        data.is_folder = 1;
        data.records->storage = input->folder.records->storage;
        input->folder.records->storage = NULL;
    }
    if (input->kind == TU_FOLDER || options->classify)
        read_classes(&data);
    else
        input->bad += read_values(options, &data, input->table.separator);
    close_input(input);
    return data;
}

Dataset without_bad_records(const Dataset *data) {
    Dataset sound = sound_records(data);
    size_t bad = data->count - sound.count;
    if (sound.count == 0)
        fail("%s has no sound record", data->name);
    if (bad > 0)
        note("%s: left out %zu bad record%s", data->name, bad, plural(bad));
    return sound;
}

int names_input(const char *argument) {
    return strcmp(argument, "-") == 0 || path_kind(argument) != PATH_ABSENT;
}

Dataset load_argument(const Options *options, const char *argument) {
    if (names_input(argument))
        return load_dataset(options, argument);
    refuse_attributes(options, argument);
    Dataset data = {.name = argument};
    Record *record = add_record(&data);
    char *text = copy_text(argument);
    record->id = copy_text("1");
    record->smiles = copy_text(trim(text));
    free(text);
    read_smiles(options, record->smiles, record);
    if (record->fault)
        fail("'%.200s' is no file, and as a SMILES it is bad: %s", argument, record->fault);
    return data;
}
