/* Spreads the tiles of a distance matrix over MPI ranks, and keeps them in the file that
   `gospa matrix`, `fit` and `evaluate` take with --distances. A killed run resumes from it.

       make mpi
       mpirun -n 2 build/gospa-mpi molecules.csv --distances molecules.kept --threads 1

   Every rank reads the molecules; only the first touches the file. */
#include "alloc.h"
#include "input.h"
#include "kept.h"

#include <mpi.h>

/* In each round every rank solves one tile, and the first keeps them all. */
static void solve_tiles(const Options *options, const gospa_metric *metric, const Dataset *data,
                        const Tile *tiles, size_t count, Kept *kept) {
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    double *own = allocate_matrix(1, TILE_CELLS);
    double *all = allocate_matrix(kept ? (size_t)ranks : 0, TILE_CELLS);
    for (size_t first = 0; first < count; first += (size_t)ranks) {
        if (first + (size_t)rank < count)
            solve_tile(&options->context, metric, tiles[first + (size_t)rank], data, NULL, own);
        MPI_Gather(own, TILE_CELLS, MPI_DOUBLE, all, TILE_CELLS, MPI_DOUBLE, 0, MPI_COMM_WORLD);
        for (size_t i = 0; kept && i < (size_t)ranks && first + i < count; i++)
            keep_tile(kept, metric->epsilon, tiles[first + i], data, NULL, all + i * TILE_CELLS);
    }
    free(own);
    free(all);
}

int main(int word_count, char **words) {
    int rank, thread_support;
    MPI_Init_thread(&word_count, &words, MPI_THREAD_FUNNELED, &thread_support);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    Options options = parse_options("matrix", MATRIX, word_count - 1, words + 1);
    if (options.argument_count != 1 || !options.distances)
        fail_usage("usage: gospa-mpi FILE --distances KEPT [the metric's options]");
    options.context.progress = NULL;
    gospa_metric metric = chosen_metric(&options, gospa_metric_defaults());
    Dataset all = load_dataset(&options, options.arguments[0]), data = sound_records(&all);

    size_t count = 0;
    Kept *kept = rank == 0 ? open_kept(options.distances, &all, NULL, &metric, 0) : NULL;
    Tile *tiles = kept ? missing_tiles(kept, metric.epsilon, &data, NULL, &count) : NULL;
    MPI_Bcast(&count, sizeof count, MPI_BYTE, 0, MPI_COMM_WORLD);
    if (!tiles)
        tiles = allocate(count, sizeof *tiles);
    MPI_Bcast(tiles, (int)(count * sizeof *tiles), MPI_BYTE, 0, MPI_COMM_WORLD);
    solve_tiles(&options, &metric, &data, tiles, count, kept);

    if (kept)
        close_kept(kept);
    free(tiles);
    free_dataset(&data);
    free_dataset(&all);
    return MPI_Finalize();
}
