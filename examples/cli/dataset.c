#include "dataset.h"

#include "alloc.h"
#include "reals.h"

void free_record(Record *record) {
    free(record->id);
    free(record->smiles);
    free(record->fault);
    free(record->storage);
    free(record->label);
    gospa_molecule_free(record->molecule);
}

const char *status_of(const Record *record) {
    return record->fault ? record->fault : "ok";
}

Record *add_record(Dataset *data) {
    data->records = grow(data->records, &data->capacity, data->count + 1, sizeof(Record));
    Record *record = &data->records[data->count++];
    *record = (Record){.row = data->count, .value = NAN};
    return record;
}

static Dataset empty_view(const Dataset *data, size_t capacity) {
    Dataset view = *data;
    view.records = allocate(capacity, sizeof(Record));
    view.count = 0;
    view.capacity = capacity;
    view.is_view = 1;
    return view;
}

Dataset select_records(const Dataset *data, const size_t *indices, size_t count) {
    Dataset view = empty_view(data, count);
    for (; view.count < count; view.count++)
        view.records[view.count] = data->records[indices[view.count]];
    return view;
}

static Dataset filter(const Dataset *data, int needs_target) {
    Dataset view = empty_view(data, data->count);
    for (size_t i = 0; i < data->count; i++)
        if (!data->records[i].fault && !(needs_target && is_nan(data->records[i].value)))
            view.records[view.count++] = data->records[i];
    return view;
}

Dataset sound_records(const Dataset *data) {
    return filter(data, 0);
}

Dataset measured_records(const Dataset *data) {
    return filter(data, 1);
}

void free_dataset(Dataset *data) {
    if (!data->is_view) {
        for (size_t i = 0; i < data->count; i++)
            free_record(&data->records[i]);
        free(data->class_names);
    }
    free(data->records);
    *data = (Dataset){.name = data->name};
}

gospa_graph *graphs_of(const Dataset *data) {
    gospa_graph *graphs = allocate(data->count, sizeof *graphs);
    for (size_t i = 0; i < data->count; i++)
        graphs[i] = data->records[i].graph;
    return graphs;
}

gospa_molecule **molecules_of(const Dataset *data) {
    gospa_molecule **molecules = allocate(data->count, sizeof(gospa_molecule *));
    for (size_t i = 0; i < data->count; i++) {
        molecules[i] = data->records[i].molecule;
        if (!molecules[i])
            fail("%s holds graphs, and this model needs molecules", data->name);
    }
    return molecules;
}

double *values_of(const Dataset *data) {
    double *values = allocate(data->count, sizeof *values);
    for (size_t i = 0; i < data->count; i++)
        values[i] = data->records[i].value;
    return values;
}

void check_comparable(const Dataset *a, const Dataset *b) {
    if (a->is_folder != b->is_folder)
        fail("the graphs of %s cannot be compared with molecules: their labels are not elements",
             (a->is_folder ? a : b)->name);
}

void check_records(gospa_status status, const gospa_error *error, const Dataset *data) {
    if (status > GOSPA_UNFINISHED && error->item > 0 && error->item <= data->count)
        fail("%s, row %zu: %s", data->name, data->records[error->item - 1].row, error->message);
    check(status, error, data->name);
}

static const Record *largest_record(const Dataset *data) {
    const Record *largest = data->records;
    for (const Record *record = largest; record < data->records + data->count; record++)
        largest = record->graph.node_count > largest->graph.node_count ? record : largest;
    return largest;
}

void check_pairs(gospa_status status, const gospa_error *error, const Dataset *rows,
                 const Dataset *columns) {
    if (status == GOSPA_ERROR_LIMIT) {
        const Dataset *side = columns && largest_record(columns)->graph.node_count >
                                             largest_record(rows)->graph.node_count
                                  ? columns
                                  : rows;
        fail("%s, row %zu: %s", side->name, largest_record(side)->row, error->message);
    }
    check(status, error, NULL);
}
