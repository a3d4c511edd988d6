#include "kept.h"

#include "alloc.h"
#include "bytes.h"
#include "kept_file.h"
#include "progress.h"

struct Kept {
    gospa_metric metric;
    KeptTable table;
    KeptFile file;
};

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

static uint64_t mix_graph(uint64_t hash, const gospa_graph *graph) {
    size_t nodes = (size_t)graph->node_count, edges = (size_t)graph->edge_count;
    hash = mix(mix(mix(hash, nodes), edges), (uint64_t)graph->attribute_count);
    for (size_t i = 0; i < 2 * edges; i++)
        hash = mix(hash, (uint64_t)graph->edges[i]);
    for (size_t i = 0; graph->weights && i < edges; i++)
        hash = mix(hash, bits_of(graph->weights[i]));
    for (size_t i = 0; graph->labels && i < nodes; i++)
        hash = mix(hash, (uint64_t)graph->labels[i]);
    for (size_t i = 0; graph->attributes && i < nodes * (size_t)graph->attribute_count; i++)
        hash = mix(hash, bits_of(graph->attributes[i]));
    return hash;
}

/* Returns the number of places. */
static size_t mix_dataset(uint64_t *hash, const Dataset *data) {
    size_t count = 0;
    for (size_t i = 0; data && i < data->count; i++) {
        if (data->records[i].has_graph) {
            *hash = mix_graph(*hash, &data->records[i].graph);
            count++;
        }
    }
    return count;
}

Kept *open_kept(const char *path, const Dataset *rows, Dataset *columns, const gospa_metric *metric,
                int epsilon_is_free) {
    Kept *kept = allocate(1, sizeof *kept);
    Origin origin = {.fingerprint = 1, .metric = *metric};
    origin.rows = kept->table.lower_count = mix_dataset(&origin.fingerprint, rows);
    origin.columns = mix_dataset(&origin.fingerprint, columns);
    kept->table.count = (size_t)(origin.rows + origin.columns);
    kept->metric = *metric;
    for (size_t i = 0; columns && i < columns->count; i++)
        columns->records[i].place += kept->table.lower_count;
    if (epsilon_is_free)
        origin.metric.epsilon = -1;
    if (path)
        open_kept_file(&kept->file, path, &origin, &kept->table);
    return kept;
}

void close_kept(Kept *kept) {
    if (kept_has_file(kept))
        close_kept_file(&kept->file);
    free_kept_table(&kept->table);
    free(kept);
}

int kept_has_file(const Kept *kept) {
    return kept->file.file != NULL;
}

double recall_distance(const Kept *kept, double epsilon, size_t place, size_t other) {
    return place == other ? 0 : look_up_distance(&kept->table, epsilon, place, other);
}

void keep_distance(Kept *kept, double epsilon, size_t place, size_t other, double distance) {
    if (recall_distance(kept, epsilon, place, other) >= 0)
        return;
    store_distance(&kept->table, epsilon, place, other, distance);
    if (kept_has_file(kept))
        append_distance(&kept->file, epsilon, place, other, distance);
}

void flush_kept(Kept *kept) {
    flush_kept_file(&kept->file);
}

static void solve(const gospa_context *context, const gospa_metric *metric, const Dataset *rows,
                  const Dataset *columns, double *distances) {
    gospa_graph *x = graphs_of(rows), *y = columns ? graphs_of(columns) : NULL;
    gospa_error error;
    check_pairs(gospa_distance_matrix(context, x, rows->count, y, (columns ? columns : rows)->count,
                                      metric, distances, &error),
                &error, rows, columns);
    free(x);
    free(y);
}

double *solve_matrix(const gospa_context *context, const gospa_metric *metric, const Dataset *rows,
                     const Dataset *columns) {
    double *distances = allocate_matrix(rows->count, (columns ? columns : rows)->count);
    solve(context, metric, rows, columns, distances);
    return distances;
}

/* It borrows the set's array of records. */
static Dataset side_of_tile(const Dataset *data, size_t first) {
    Dataset side = *data;
    side.records += first;
    side.count = data->count - first < TILE_SIDE ? data->count - first : TILE_SIDE;
    return side;
}

static int is_known(const Kept *kept, double epsilon, Dataset down, Dataset across) {
    for (size_t i = 0; i < down.count; i++)
        for (size_t j = 0; j < across.count; j++)
            if (recall_distance(kept, epsilon, down.records[i].place, across.records[j].place) < 0)
                return 0;
    return 1;
}

Tile *missing_tiles(const Kept *kept, double epsilon, const Dataset *rows, const Dataset *columns,
                    size_t *count) {
    Tile *tiles = NULL;
    size_t capacity = 0;
    *count = 0;
    for (size_t row = 0; row < rows->count; row += TILE_SIDE) {
        for (size_t column = 0; column < (columns ? columns->count : row + 1);
             column += TILE_SIDE) {
            if (is_known(kept, epsilon, side_of_tile(rows, row),
                         side_of_tile(columns ? columns : rows, column)))
                continue;
            tiles = grow(tiles, &capacity, *count + 1, sizeof *tiles);
            tiles[(*count)++] = (Tile){row, column};
        }
    }
    return tiles;
}

void solve_tile(const gospa_context *context, const gospa_metric *metric, Tile tile,
                const Dataset *rows, const Dataset *columns, double *distances) {
    Dataset down = side_of_tile(rows, tile.row);
    Dataset across = side_of_tile(columns ? columns : rows, tile.column);
    solve(context, metric, &down, columns || tile.row != tile.column ? &across : NULL, distances);
}

void keep_tile(Kept *kept, double epsilon, Tile tile, const Dataset *rows, const Dataset *columns,
               const double *distances) {
    Dataset down = side_of_tile(rows, tile.row);
    Dataset across = side_of_tile(columns ? columns : rows, tile.column);
    for (size_t i = 0; i < down.count; i++)
        for (size_t j = 0; j < across.count; j++)
            keep_distance(kept, epsilon, down.records[i].place, across.records[j].place,
                          *distances++);
    flush_kept(kept);
}

double *kept_matrix(Kept *kept, const gospa_context *context, double epsilon, const Dataset *rows,
                    const Dataset *columns) {
    const Dataset *across = columns ? columns : rows;
    double *matrix = allocate_matrix(rows->count, across->count);
    double *distances = allocate_matrix(1, TILE_CELLS);
    gospa_metric metric = kept->metric;
    size_t count;
    Tile *tiles = missing_tiles(kept, epsilon, rows, columns, &count);
    metric.epsilon = epsilon;
    for (size_t i = 0; i < count; i++) {
        progress_within("distances", (double)i / (double)count, (double)(i + 1) / (double)count);
        solve_tile(context, &metric, tiles[i], rows, columns, distances);
        keep_tile(kept, epsilon, tiles[i], rows, columns, distances);
    }
    progress_within(NULL, 0, 0);
    free(tiles);
    free(distances);
    for (size_t i = 0; i < rows->count; i++)
        for (size_t j = 0; j < across->count; j++)
            matrix[i * across->count + j] =
                recall_distance(kept, epsilon, rows->records[i].place, across->records[j].place);
    return matrix;
}
