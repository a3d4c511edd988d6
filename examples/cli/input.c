#include "input.h"

#include "alloc.h"
#include "platform.h"
#include "progress.h"
#include "input_sd.h"
#include "input_table.h"
#include "input_targets.h"
#include "text.h"
#include "tu.h"

#include <math.h>
#include <string.h>

#define MOST_RECORDS_HELD 10000000 /* in a command that does not stream */
#define RECORDS_PER_REPORT 1024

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

/* With no telling name, as on standard input, a list is text that starts with a SMILES alone. */
static int is_list(Source *source) {
    if (ends_with(source->name, ".smi") || ends_with(source->name, "smiles") ||
        ends_with(source->name, ".ism") || ends_with(source->name, ".can"))
        return 1;
    if (ends_with(source->name, ".csv") || ends_with(source->name, ".tsv"))
        return 0;
    Cells first = {0};
    gospa_molecule *molecule = NULL;
    split_row(source, 0, BLANKS, 2, &first);
    int is_smiles = *cell_at(&first, 0) &&
                    gospa_molecule_from_smiles(NULL, cell_at(&first, 0), &molecule, NULL) == 0;
    gospa_molecule_free(molecule);
    free_cells(&first);
    return is_smiles;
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
        open_table(&input->table, &input->source, is_list(&input->source), columns, COLUMN_COUNT);
    if (message)
        fail("%s", message);
    if (input->table.is_list && columns[ID_COLUMN].index == NO_COLUMN)
        columns[ID_COLUMN].index = column_named(&input->table, "name");
}

Input *open_input(const Options *options, const char *path) {
    Input *input = allocate(1, sizeof *input);
    input->options = options;
    input->name = input->folder.name = path;
    if (path_kind(path) == PATH_FOLDER) {
        input->kind = TU_FOLDER;
        read_tu_folder(path, options->attributes, &input->folder);
        return input;
    }
    const char *cause = open_source(&input->source, path);
    input->name = input->source.name;
    if (cause)
        fail("%s: %s", input->name, cause);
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
        record->label = copy_text(cell_at(row, input->columns[TARGET_COLUMN].index));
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
    if (!record->id || !*record->id) {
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

void close_input(Input *input) {
    if (input->kind == SD_FILE)
        close_sd_file(&input->sd, input->options);
    if (input->kind != TU_FOLDER)
        close_source(&input->source);
    else
        free(input->folder.records->storage);
    report_bad_count(input->name, input->bad, input->count);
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
        data.records->storage = input->folder.records->storage;
        input->folder.records->storage = NULL;
    }
    if (input->kind == TU_FOLDER || options->classify)
        read_classes(&data);
    else
        input->bad += read_values(options, &data);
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
