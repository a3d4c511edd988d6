#include "commands.h"
#include "input.h"
#include "output.h"
#include "progress.h"

#define BATCH 1024

static void put_counts(FILE *file, const Record *record) {
    if (record->fault) {
        put_empty_cells(file, 5);
    } else if (record->molecule) {
        gospa_counts counts = gospa_molecule_counts(record->molecule);
        fprintf(file, ",%d,%d,%d,%d,%d", counts.atoms, counts.bonds, counts.hydrogens,
                counts.charge, counts.aromatic_bonds);
    } else {
        fprintf(file, ",%d,%d,,,", record->graph.node_count, record->graph.edge_count);
    }
}

void run_inspect(Options *options) {
    Output output = open_output(options->output);
    Input *input = open_input(options, options->arguments[0]);
    Dataset batch = {0};
    read_batch(input, BATCH, &batch);
    fputs("row,id,status,atoms,bonds,hydrogens,charge,aromatic_bonds\n", output.file);
    do {
        for (const Record *record = batch.records; record < batch.records + batch.count; record++) {
            fprintf(output.file, "%zu", record->row);
            put_text_cell(output.file, record->id);
            put_text_cell(output.file, status_of(record));
            put_counts(output.file, record);
            putc('\n', output.file);
        }
        check_output(&output);
        show_streaming_progress(output.file, "reading", input_progress(input));
    } while (read_batch(input, BATCH, &batch));
    close_input(input);
    close_output(&output);
}
