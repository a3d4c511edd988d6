/* Distances that are kept: in memory, to share them between splits, and with --distances in a file,
   to resume a run or reuse it. A distance is named by epsilon and the places of two records. */
#ifndef KEPT_H
#define KEPT_H

#include "dataset.h"
#include "options.h"

typedef struct Kept Kept;

/* For the distances within `rows` or, unless it is null, from them to `columns`, whose places are
   moved to follow the rows'. Give whole inputs, so that the file serves any target. A file made
   from other graphs or another metric is refused. `epsilon_is_free` says that a fit will choose it.
 */
Kept *open_kept(const char *path, const Dataset *rows, Dataset *columns, const gospa_metric *metric,
                int epsilon_is_free);
void close_kept(Kept *kept);

int kept_has_file(const Kept *kept);

/* -1 if it is not known. */
double recall_distance(const Kept *kept, double epsilon, size_t place, size_t other);
void keep_distance(Kept *kept, double epsilon, size_t place, size_t other, double distance);

/* Hands what was kept to the file, if there is one, so that a kill cannot lose it. */
void flush_kept(Kept *kept);

/* The matrix between two views of those inputs under their metric, at any epsilon. It is solved in
   tiles, of which the known ones are skipped. Null columns are the rows again. The caller frees it.
 */
double *kept_matrix(Kept *kept, const gospa_context *context, double epsilon, const Dataset *rows,
                    const Dataset *columns);

/* The same with nothing kept. */
double *solve_matrix(const gospa_context *context, const gospa_metric *metric, const Dataset *rows,
                     const Dataset *columns);

/* The steps of kept_matrix, for a program that spreads the tiles over machines. */
enum {
    TILE_SIDE = 128,
    TILE_CELLS = TILE_SIDE * TILE_SIDE
};

typedef struct Tile {
    size_t row, column; /* its first */
} Tile;

Tile *missing_tiles(const Kept *kept, double epsilon, const Dataset *rows, const Dataset *columns,
                    size_t *count);
void solve_tile(const gospa_context *context, const gospa_metric *metric, Tile tile,
                const Dataset *rows, const Dataset *columns, double *distances);
void keep_tile(Kept *kept, double epsilon, Tile tile, const Dataset *rows, const Dataset *columns,
               const double *distances);

#endif
