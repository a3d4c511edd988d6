#include "alloc.h"
#include "commands.h"
#include "input.h"
#include "output.h"
#include "progress.h"

#include <string.h>

#define BATCH 1024

static int compare_pairs(const void *a, const void *b) {
    return memcmp(a, b, 2 * sizeof(int));
}

/* A graph may list an edge in both directions. */
static size_t count_edges(const gospa_graph *graph) {
    size_t listed = (size_t)graph->edge_count, count = 0;
    int *ends = allocate(listed, 2 * sizeof(int));
    for (size_t i = 0; i < 2 * listed; i += 2) {
        size_t lower = graph->edges[i] > graph->edges[i + 1];
        ends[i] = graph->edges[i + lower];
        ends[i + 1] = graph->edges[i + 1 - lower];
    }
    qsort(ends, listed, 2 * sizeof(int), compare_pairs);
    for (size_t i = 0; i < 2 * listed; i += 2)
        count += i == 0 || compare_pairs(&ends[i - 2], &ends[i]) != 0;
    free(ends);
    return count;
}

static void put_counts(FILE *file, const Record *record) {
    if (record->fault) {
        put_empty_cells(file, 5);
    } else if (record->molecule) {
        gospa_counts counts = gospa_molecule_counts(record->molecule);
        fprintf(file, ",%d,%d,%d,%d,%d", counts.atoms, counts.bonds, counts.hydrogens,
                counts.charge, counts.aromatic_bonds);
    } else {
        fprintf(file, ",%d,%zu,,,", record->graph.node_count, count_edges(&record->graph));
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
