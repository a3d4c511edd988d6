/* ==== Types that gospa.h and gospa_mlg.h share ===================================================

Every function follows the same habits.

- Arguments run: context, inputs, options, outputs, error. The context, the options and the error
  may each be null, for the defaults and for no report.
- A function that can fail returns a gospa_status. It never prints, exits or aborts, and a failure
  leaves existing objects as they were and sets a new handle to null.
- An object copies what it keeps. Free it with its own function; freeing null does nothing. Any
  number of threads may use an object at once through const pointers.
- Arrays of results are the caller's. Matrices are stored by rows. Indices count from 0.
- Structs end in `reserved`, where later releases add fields without changing the size. Start a
  struct from its defaults function, or from all zeros if it has none. */
#ifndef GOSPA_CORE_API_H
#define GOSPA_CORE_API_H

#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__) || defined(__clang__)
#define GOSPA_PRIVATE static __attribute__((unused))
#else
#define GOSPA_PRIVATE static
#endif

#ifndef GOSPA_API
#if defined(GOSPA_STATIC)
#define GOSPA_API GOSPA_PRIVATE
#elif defined(__cplusplus)
#define GOSPA_API extern "C"
#else
#define GOSPA_API extern
#endif
#endif

typedef enum gospa_status {
    GOSPA_OK = 0,
    GOSPA_UNFINISHED = 1,        /* a work limit was reached; the results hold, with wider bounds */
    GOSPA_CANCELLED = 2,         /* the progress callback asked to stop */
    GOSPA_ERROR_ARGUMENT = 3,    /* a null pointer, a NaN, an option out of range */
    GOSPA_ERROR_MEMORY = 4,      /* the allocator refused, or the memory limit would be passed */
    GOSPA_ERROR_LIMIT = 5,       /* the input is beyond a stated size */
    GOSPA_ERROR_FORMAT = 6,      /* malformed text, or damaged bytes */
    GOSPA_ERROR_CHEMISTRY = 7,   /* well formed, but no molecule: a valence, no Kekule form */
    GOSPA_ERROR_UNSUPPORTED = 8, /* a query, a polymer, a file from a newer release */
    GOSPA_ERROR_NUMERIC = 9      /* a matrix that will not factorise, an overflow */
} gospa_status;

/* Why a call failed. The three places count from 1, and are 0 where they do not apply. */
typedef struct gospa_error {
    gospa_status status;
    size_t item;       /* which graph, molecule or target of an array */
    size_t line;       /* which line of a text */
    size_t column;     /* which byte of that line, or of a SMILES string */
    char message[256]; /* the cause, in English; it does not repeat the places */
    uint64_t reserved[4];
} gospa_error;

/* The vector instructions to use. One that the machine lacks gives the best below it. */
typedef enum gospa_vectors {
    GOSPA_VECTORS_BEST = 0,
    GOSPA_VECTORS_PORTABLE = 1,
    GOSPA_VECTORS_NEON = 2,
    GOSPA_VECTORS_AVX2 = 3,
    GOSPA_VECTORS_AVX512 = 4
} gospa_vectors;

/* What the host lends to a call. All zeros, like a null context, means malloc, no memory limit, no
   progress reports, and all cores if GOSPA_THREADS is defined beside the implementation. */
typedef struct gospa_context {
    void *user; /* passed to every callback */

    /* Give both or neither. They are called on the calling thread only. An object keeps `release`
       and `user` until it is freed. */
    void *(*allocate)(void *user, size_t bytes);
    void (*release)(void *user, void *memory);
    size_t memory_limit; /* the most bytes that one call may hold at once, its result included */

    /* Gets the name of the current stage and the fraction of it that is done. Return nonzero to
       cancel. It is called often, from any working thread, but never from two at once. */
    int (*progress)(void *user, const char *stage, double fraction);

    /* The host's own pool: run task(data, 0) ... task(data, count - 1), on any threads and in any
       order, and return when all have. Set `threads` to the size of the pool. */
    void (*parallel_for)(void *user, int count, void (*task)(void *data, int index), void *data);
    int threads; /* the most to use; results do not depend on it */

    gospa_vectors vectors;
    uint64_t reserved[8];
} gospa_context;

/* A graph, described by the caller's arrays. Give its edges as a list or as a matrix. */
typedef struct gospa_graph {
    int node_count;
    int directed;

    /* Edge k runs from node edges[2k] to node edges[2k + 1]. An edge may be listed again, and an
       undirected one in either direction, if it has the same weight each time. */
    int edge_count;
    const int *edges;
    const double *weights; /* one for each edge; null means 1 */

    /* node_count x node_count weights, 0 for no edge; symmetric unless the graph is directed. */
    const double *adjacency;

    /* What the nodes carry: a label each, or attribute_count numbers each, or nothing. */
    const int *labels;
    const double *attributes;
    int attribute_count;

    uint64_t reserved[4];
} gospa_graph;

#endif /* GOSPA_CORE_API_H */
