/* gospa_mlg.h 1.0.0: the Multiscale Laplacian Graph kernel, a similarity between graphs that sees
   their structure at several scales. MIT or public domain; see the end of the file.

It serves support vector machines, Gaussian processes and any other kernel method. From Kondor and
Pan, "The Multiscale Laplacian Graph Kernel", NIPS 2016.

In one C or C++ file, define GOSPA_MLG_IMPLEMENTATION before you include this. Link with -lm.

    #define GOSPA_MLG_IMPLEMENTATION
    #include "gospa_mlg.h"
    #include <stdio.h>

    int main(void) {
        static const int edges[] = {0, 1, 1, 2, 2, 3, 3, 0, 0, 2}, labels[] = {6, 6, 6, 8};
        gospa_graph graphs[3] = {{0}};
        gospa_mlg *mlg;
        gospa_error error;
        double gram[2 * 2], row[2];
        for (int i = 0; i < 3; i++) { // a path and a ring to fit, and a new ring with a chord
            graphs[i].node_count = 4;
            graphs[i].edge_count = 3 + i;
            graphs[i].edges = edges;
            graphs[i].labels = labels;
        }
        if (gospa_mlg_fit(NULL, graphs, 2, NULL, &mlg, &error) == GOSPA_OK &&
            gospa_mlg_gram(NULL, mlg, gram, &error) == GOSPA_OK &&
            gospa_mlg_rows(NULL, mlg, &graphs[2], 1, row, &error) == GOSPA_OK)
            printf("path to ring %.3f; new to each %.3f, %.3f\n", gram[1], row[0], row[1]);
        else
            printf("%s\n", error.message);
        gospa_mlg_free(mlg);
        return error.status != GOSPA_OK;
    }

A learner trains on the Gram matrix, as a precomputed kernel, and predicts from the rows. To
classify with the Gaussian process of gospa.h, where classes[i] is 0 or 1 for each of the `count`
graphs:

    gospa_gp_options options = gospa_gp_defaults();
    gospa_gp_term term = {0};
    options.class_count = 2;
    term.matrix = gram;
    gospa_gp_fit(NULL, &term, 1, classes, count, &options, &gp, &error);
    term.matrix = rows;
    gospa_gp_classify(NULL, gp, &term, 1, query_count, probabilities, &error);

For a few graphs, gospa_mlg_exact needs no fit. Set `levels` to 0 for the feature-space Laplacian
graph kernel, FLG.

Beside the implementation you may define:

    GOSPA_THREADS   use all cores, on POSIX (link with -pthread) or Windows threads
    GOSPA_NO_SIMD   no vector instructions; otherwise the best are chosen at run time
    GOSPA_STATIC    export no symbol
    GOSPA_API       what stands before each function, such as __declspec(dllexport)

This header needs no other. It also works beside gospa.h, in either order, and takes the graphs that
gospa_molecule_graph gives. To implement both in one file, put these definitions before the first.

The declarations follow with their contracts. Nothing after them is public. This file is joined from
the project's src/ folder, which is the place to change it. */
#ifndef GOSPA_MLG_H
#define GOSPA_MLG_H

#define GOSPA_MLG_VERSION_MAJOR 1
#define GOSPA_MLG_VERSION_MINOR 0
#define GOSPA_MLG_VERSION_PATCH 0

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

/* ==== Laplacian graph kernels ====================================================================

L is a graph's Laplacian, and U holds a row of features for each of its nodes.

    S = U' (L + eta I)^-1 U + gamma I
    FLG(X, Y) = |S_X|^(1/4) |S_Y|^(1/4) / |(S_X + S_Y)/2|^(1/2)

FLG depends on the features only through their dot products, so any kernel on nodes can stand in for
them. At level l of MLG, the kernel between two nodes is FLG between their neighbourhoods, under the
node kernel of level l - 1; a neighbourhood is the subgraph within l * radius hops. MLG between two
graphs is FLG under the last level's node kernel. With no levels it is FLG itself.

Values run from 0 to 1, a graph has 1 with itself, and Gram matrices are positive semidefinite.

Graphs are undirected, with no negative weight, and may be disconnected or empty. A loop changes
nothing. A node's features are its attributes or else its label, one-hot; a node that carries
nothing is labelled by its number of neighbours. Graphs that are compared carry the same kind. */
#ifndef GOSPA_MLG_API_H
#define GOSPA_MLG_API_H

#define GOSPA_MLG_MAX_NODES 16384      /* in one graph */
#define GOSPA_MLG_MAX_EXACT_NODES 2048 /* in one graph, for the exact kernel */
#define GOSPA_MLG_MAX_LEVELS 16
#define GOSPA_MLG_MAX_SAMPLES 2048
#define GOSPA_MLG_MAX_FEATURES 512 /* dimensions, attributes, or labels in use, for a fit */

typedef struct gospa_mlg_options {
    int levels;   /* at least 0; 2 */
    int radius;   /* at least 1, if there are levels; 1 */
    double eta;   /* above 0; 0.1 */
    double gamma; /* above 0; 0.1 */

    int hop_weighting; /* divide a node's features by 1 + its hops from the centre; 0 */
    int doubling;      /* level l reaches radius * 2^(l - 1) hops; 0 */

    /* For a fit: how many neighbourhoods stand for a level, and how many features they give. */
    int samples;    /* at least 1; 100 */
    int dimensions; /* at least 1; 20 */
    uint64_t seed;  /* 0 */

    /* If given, the kernel between two labels, which must be positive semidefinite. For a kernel on
       data of your own, label each node by an index into it. It may be called from several threads
       at once, and a fitted object keeps it and `user`. */
    double (*label_kernel)(void *user, int x_label, int y_label);
    void *user;

    uint64_t reserved[8];
} gospa_mlg_options;

GOSPA_API gospa_mlg_options gospa_mlg_defaults(void);

/* The exact kernel between two graphs. Its time grows as the square of their nodes times the cube
   of a neighbourhood's. */
GOSPA_API gospa_status gospa_mlg_exact(const gospa_context *context, const gospa_graph *x,
                                       const gospa_graph *y, const gospa_mlg_options *options,
                                       double *value, gospa_error *error);

/* The row_count x column_count exact values between two arrays of graphs. If `columns` is null they
   are the rows again. */
GOSPA_API gospa_status gospa_mlg_exact_matrix(const gospa_context *context, const gospa_graph *rows,
                                              size_t row_count, const gospa_graph *columns,
                                              size_t column_count, const gospa_mlg_options *options,
                                              double *values, gospa_error *error);

/* The sampled kernel, fitted to a collection in time and memory linear in its nodes. Each level
   keeps the leading eigenvectors of the kernel between sampled neighbourhoods. With every node
   sampled and no dimension dropped, or with no levels and no label_kernel, it is exact. */
typedef struct gospa_mlg gospa_mlg;

GOSPA_API gospa_status gospa_mlg_fit(const gospa_context *context, const gospa_graph *graphs,
                                     size_t count, const gospa_mlg_options *options,
                                     gospa_mlg **mlg, gospa_error *error);
GOSPA_API void gospa_mlg_free(gospa_mlg *mlg);

/* The number of graphs in the collection. */
GOSPA_API size_t gospa_mlg_count(const gospa_mlg *mlg);

/* The count x count Gram matrix of the collection. */
GOSPA_API gospa_status gospa_mlg_gram(const gospa_context *context, const gospa_mlg *mlg,
                                      double *values, gospa_error *error);

/* A row of values with the whole collection for each query, which may have labels that the fit
   never saw. A query's row does not depend on the other queries. */
GOSPA_API gospa_status gospa_mlg_rows(const gospa_context *context, const gospa_mlg *mlg,
                                      const gospa_graph *queries, size_t query_count,
                                      double *values, gospa_error *error);

/* Returns the size of the file, which is the same on every platform and has a checksum. The file is
   in `buffer` if that size is at most `capacity`, so call it with a null buffer first. */
GOSPA_API size_t gospa_mlg_save(const gospa_mlg *mlg, void *buffer, size_t capacity);

/* A file cannot hold a function: if the fit had a label_kernel, give it again in `options`, with
   its `user`. Their other fields are ignored. */
GOSPA_API gospa_status gospa_mlg_load(const gospa_context *context, const void *bytes, size_t size,
                                      const gospa_mlg_options *options, gospa_mlg **mlg,
                                      gospa_error *error);

#endif /* GOSPA_MLG_API_H */

#endif /* GOSPA_MLG_H */

#if defined(GOSPA_MLG_IMPLEMENTATION) && !defined(GOSPA_MLG_IMPLEMENTED)
#define GOSPA_MLG_IMPLEMENTED

/* ---- Compiler differences, and the smallest helpers ---- */
#ifndef GOSPA_CORE_BASE_H
#define GOSPA_CORE_BASE_H

#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* AddressSanitizer would take minutes to compile the kernels inlined and unrolled. */
#if defined(__SANITIZE_ADDRESS__)
#define GOSPA_SANITIZED
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define GOSPA_SANITIZED
#endif
#endif

#if defined(GOSPA_SANITIZED) && defined(__GNUC__)
#define GOSPA_INLINE static inline __attribute__((unused))
#elif defined(__GNUC__) || defined(__clang__)
#define GOSPA_INLINE static inline __attribute__((always_inline, unused))
#elif defined(_MSC_VER)
#define GOSPA_INLINE static __forceinline
#else
#define GOSPA_INLINE static inline
#endif

#if defined(__GNUC__) && !defined(_WIN32)
#define GOSPA_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#else
#define GOSPA_PRINTF(format_at)
#endif

#define GOSPA_MIN(a, b) ((a) < (b) ? (a) : (b))
#define GOSPA_MAX(a, b) ((a) > (b) ? (a) : (b))
#define GOSPA_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define GOSPA_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* By the bits, so that a host's -ffast-math cannot remove the check. */
GOSPA_INLINE int gospa_is_finite(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (bits >> 52 & 0x7ff) != 0x7ff;
}

GOSPA_PRIVATE int gospa_all_finite(const double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!gospa_is_finite(values[i]))
            return 0;
    return 1;
}

/* a * b, or SIZE_MAX if that overflows: an allocation of that size is then refused. */
GOSPA_INLINE size_t gospa_product(size_t a, size_t b) {
    return b != 0 && a > SIZE_MAX / b ? SIZE_MAX : a * b;
}

GOSPA_INLINE size_t gospa_round_up(size_t value, size_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

/* Atomic operations on a long. A compiler that has none runs everything on one thread. */
#if defined(__GNUC__) || defined(__clang__)
#define GOSPA_HAS_ATOMICS 1
#define GOSPA_ATOMIC_LOAD(at) __atomic_load_n(at, __ATOMIC_ACQUIRE)
#define GOSPA_ATOMIC_SWAP(at, value) __atomic_exchange_n(at, value, __ATOMIC_ACQ_REL)
#define GOSPA_ATOMIC_ADD(at, value) __atomic_add_fetch(at, value, __ATOMIC_ACQ_REL)
#elif defined(_MSC_VER)
#include <intrin.h>
#define GOSPA_HAS_ATOMICS 1
#define GOSPA_ATOMIC_LOAD(at) _InterlockedOr(at, 0)
#define GOSPA_ATOMIC_SWAP(at, value) _InterlockedExchange(at, value)
#define GOSPA_ATOMIC_ADD(at, value) (_InterlockedExchangeAdd(at, value) + (value))
#else
#define GOSPA_HAS_ATOMICS 0
#define GOSPA_ATOMIC_LOAD(at) (*(at))
#define GOSPA_ATOMIC_SWAP(at, value) gospa_plain_swap(at, value)
#define GOSPA_ATOMIC_ADD(at, value) (*(at) += (value))
GOSPA_INLINE long gospa_plain_swap(long *at, long value) {
    long old = *at;
    *at = value;
    return old;
}
#endif

#endif /* GOSPA_CORE_BASE_H */

/* ---- One call into the library: its first failure, its memory and its progress ----

A public function is gospa_begin, the work, gospa_end. Private functions return nonzero for success
and leave the cause of a failure in the call. gospa_end frees all scratch memory, so no path needs
its own clean-up. Only gospa_fail, gospa_failed and gospa_advance may be used by worker threads. */
#ifndef GOSPA_CORE_CALL_H
#define GOSPA_CORE_CALL_H

#define GOSPA_ALIGNMENT 64

typedef struct gospa_block {
    struct gospa_block *older;
    size_t bytes;
} gospa_block;

/* Allocations that are freed together. All zeros is an empty arena. */
typedef struct gospa_arena {
    gospa_block *newest;
    void (*release)(void *user, void *memory);
    void *user;
} gospa_arena;

typedef struct gospa_call {
    gospa_context context;
    gospa_error error;
    gospa_error *report; /* the caller's, filled at the end */
    long failed;         /* atomic; set by whoever then writes `error` */
    gospa_arena scratch;
    size_t bytes_held;
    const char *stage;
    long stage_steps;
    long steps_done; /* atomic */
    long reporting;  /* atomic; a lock around the progress callback */
} gospa_call;

/* Records a failure, unless there is one already. Returns whether it did. */
GOSPA_PRIVATE GOSPA_PRINTF(3) int gospa_record_failure(gospa_call *call, gospa_status status,
                                                       const char *format, ...) {
    va_list arguments;
    if (GOSPA_ATOMIC_SWAP(&call->failed, 1L))
        return 0;
    call->error.status = status;
    va_start(arguments, format);
    vsnprintf(call->error.message, sizeof call->error.message, format, arguments);
    va_end(arguments);
    return 1;
}

GOSPA_INLINE int gospa_as_failure(int recorded) {
    (void)recorded;
    return 0;
}

/* gospa_fail(call, status, format, ...) is 0, for `return gospa_fail(...)`. It is a macro so that
   compilers and analysers see that. Formats avoid %f and %g, which follow the locale, and %zu. */
#define gospa_fail(...) gospa_as_failure(gospa_record_failure(__VA_ARGS__))

GOSPA_INLINE int gospa_failed(gospa_call *call) {
    return GOSPA_ATOMIC_LOAD(&call->failed) != 0;
}

/* Blames the failure on the item with this index, counted from 0. Returns 0. */
GOSPA_INLINE int gospa_blame(gospa_call *call, size_t index) {
    if (call->error.status != GOSPA_CANCELLED && call->error.status != GOSPA_ERROR_MEMORY)
        call->error.item = index + 1;
    return 0;
}

GOSPA_PRIVATE void gospa_begin(gospa_call *call, const gospa_context *context, gospa_error *error) {
    memset(call, 0, sizeof *call);
    if (context)
        call->context = *context;
    call->report = error;
    call->stage = "starting";
    if (!call->context.allocate != !call->context.release)
        gospa_fail(call, GOSPA_ERROR_ARGUMENT, "the context needs both allocate and release");
}

/* Zeroed and aligned memory for `count` items, or null after recording why. After any failure of
   the call it is always null, so checking the last of several allocations checks them all. */
GOSPA_PRIVATE void *gospa_allocate(gospa_call *call, gospa_arena *arena, size_t count,
                                   size_t size) {
    const gospa_context *context = &call->context;
    size_t bytes = gospa_product(count, size);
    gospa_block *block;
    char *memory;
    if (gospa_failed(call))
        return NULL;
    bytes = GOSPA_MIN(bytes, SIZE_MAX / 2) + sizeof(gospa_block) + GOSPA_ALIGNMENT;
    if (context->memory_limit && bytes > context->memory_limit - call->bytes_held) {
        gospa_fail(call, GOSPA_ERROR_MEMORY,
                   "the work needs at least %llu bytes, and the memory limit is %llu",
                   (unsigned long long)call->bytes_held + bytes,
                   (unsigned long long)context->memory_limit);
        return NULL;
    }
    if (bytes > SIZE_MAX / 2)
        block = NULL;
    else if (!context->allocate)
        block = (gospa_block *)calloc(1, bytes);
    else if ((block = (gospa_block *)context->allocate(context->user, bytes)) != NULL)
        memset(block, 0, bytes);
    if (!block) {
        gospa_fail(call, GOSPA_ERROR_MEMORY, "out of memory for %llu bytes",
                   (unsigned long long)bytes);
        return NULL;
    }
    block->older = arena->newest;
    block->bytes = bytes;
    arena->newest = block;
    arena->release = context->release;
    arena->user = context->user;
    call->bytes_held += bytes;
    memory = (char *)(block + 1);
    return memory + (GOSPA_ALIGNMENT - (uintptr_t)memory % GOSPA_ALIGNMENT) % GOSPA_ALIGNMENT;
}

/* NOLINTBEGIN(bugprone-macro-parentheses,bugprone-sizeof-expression): `type` is a type */
#define GOSPA_NEW(call, arena, type, count)                                                        \
    ((type *)gospa_allocate(call, arena, (size_t)(count), sizeof(type)))
#define GOSPA_SCRATCH(call, type, count) GOSPA_NEW(call, &(call)->scratch, type, count)
/* NOLINTEND(bugprone-macro-parentheses,bugprone-sizeof-expression) */

/* Frees the blocks newer than `mark` and returns their bytes. The arena is passed by value, as it
   may live in one of its own blocks: gospa_free_blocks(object->arena, NULL) frees an object. */
GOSPA_PRIVATE size_t gospa_free_blocks(gospa_arena arena, const gospa_block *mark) {
    size_t bytes = 0;
    while (arena.newest != mark) {
        gospa_block *block = arena.newest;
        arena.newest = block->older;
        bytes += block->bytes;
        if (arena.release)
            arena.release(arena.user, block);
        else
            free(block);
    }
    return bytes;
}

/* Frees what this call put in an arena since `mark`, its newest block then; null frees it all. */
GOSPA_PRIVATE void gospa_rewind(gospa_call *call, gospa_arena *arena, gospa_block *mark) {
    gospa_arena before = *arena;
    arena->newest = mark;
    call->bytes_held -= gospa_free_blocks(before, mark);
}

/* A new object whose first member is the gospa_arena that owns it, or null. */
GOSPA_PRIVATE void *gospa_new_object(gospa_call *call, size_t size) {
    gospa_arena arena = {NULL, NULL, NULL};
    void *object = gospa_allocate(call, &arena, 1, size);
    if (object)
        memcpy(object, &arena, sizeof arena);
    return object;
}

GOSPA_PRIVATE gospa_status gospa_end(gospa_call *call) {
    gospa_rewind(call, &call->scratch, NULL);
    if (call->report)
        *call->report = call->error;
    return call->error.status;
}

/* Counts steps of the stage as done, and lets the host cancel. Returns whether to go on. Long
   loops call it every millisecond or so, with 0 steps if the stage is not theirs to count. */
GOSPA_PRIVATE int gospa_advance(gospa_call *call, long steps) {
    if (call->context.progress && !gospa_failed(call)) {
        (void)GOSPA_ATOMIC_ADD(&call->steps_done, steps);
        if (!GOSPA_ATOMIC_SWAP(&call->reporting, 1L)) {
            double done = (double)GOSPA_ATOMIC_LOAD(&call->steps_done);
            double fraction = done / (double)GOSPA_MAX(call->stage_steps, 1);
            if (!gospa_failed(call) &&
                call->context.progress(call->context.user, call->stage, GOSPA_MIN(fraction, 1.0)))
                gospa_fail(call, GOSPA_CANCELLED, "cancelled");
            (void)GOSPA_ATOMIC_SWAP(&call->reporting, 0L);
        }
    }
    return !gospa_failed(call);
}

/* Starts a stage of so many steps. `name` is a literal that a user can read. */
GOSPA_PRIVATE int gospa_stage(gospa_call *call, const char *name, size_t steps) {
    call->stage = name;
    call->stage_steps = (long)GOSPA_MIN(steps, (size_t)LONG_MAX);
    call->steps_done = 0;
    return gospa_advance(call, 0);
}

#endif /* GOSPA_CORE_CALL_H */

/* ---- Work on several threads: the host's pool, or threads of our own with GOSPA_THREADS ---- */
#ifndef GOSPA_CORE_JOBS_H
#define GOSPA_CORE_JOBS_H

#include <fenv.h>

#define GOSPA_MOST_THREADS 256

/* Does item `index`. `worker` is below gospa_workers and runs one item at a time, so it can select
   scratch memory allocated beforehand. An item's result must not depend on its worker. */
typedef void gospa_task(void *data, size_t index, int worker);

typedef struct gospa_job {
    gospa_call *call;
    gospa_task *task;
    void *data;
    long count;
    long taken;   /* atomic: items */
    long started; /* atomic: our own threads */
    fenv_t mode;  /* the calling thread's */
} gospa_job;

GOSPA_PRIVATE void gospa_work_on(void *data, int worker) {
    gospa_job *job = (gospa_job *)data;
    long taken;
    while (!gospa_failed(job->call) && (taken = GOSPA_ATOMIC_ADD(&job->taken, 1L)) <= job->count)
        job->task(job->data, (size_t)(taken - 1), worker);
}

/* Another thread may round differently, as new ones do under MinGW, and give other bits. */
GOSPA_PRIVATE void gospa_help_with(void *job, int worker) {
    fenv_t own;
    fegetenv(&own);
    fesetenv(&((gospa_job *)job)->mode);
    gospa_work_on(job, worker);
    fesetenv(&own);
}

/* A thread that fails to start is no failure: the others take its items. */
#if defined(GOSPA_THREADS) && defined(_WIN32)
#include <process.h>
#include <windows.h>

GOSPA_PRIVATE int gospa_core_count(void) {
    SYSTEM_INFO system_info;
    GetSystemInfo(&system_info);
    return (int)system_info.dwNumberOfProcessors;
}

GOSPA_PRIVATE unsigned __stdcall gospa_thread_main(void *job) {
    gospa_help_with(job, (int)GOSPA_ATOMIC_ADD(&((gospa_job *)job)->started, 1L));
    return 0;
}

GOSPA_PRIVATE void gospa_run_threads(gospa_job *job, int workers) {
    HANDLE threads[GOSPA_MOST_THREADS];
    int count = 0;
    for (int i = 1; i < workers; i++) {
        threads[count] = (HANDLE)_beginthreadex(NULL, 0, gospa_thread_main, job, 0, NULL);
        count += threads[count] != NULL;
    }
    gospa_work_on(job, 0);
    for (int i = 0; i < count; i++) {
        WaitForSingleObject(threads[i], INFINITE);
        CloseHandle(threads[i]);
    }
}
#elif defined(GOSPA_THREADS)
#include <pthread.h>
#include <unistd.h>

GOSPA_PRIVATE int gospa_core_count(void) {
    return (int)sysconf(_SC_NPROCESSORS_ONLN);
}

GOSPA_PRIVATE void *gospa_thread_main(void *job) {
    gospa_help_with(job, (int)GOSPA_ATOMIC_ADD(&((gospa_job *)job)->started, 1L));
    return NULL;
}

GOSPA_PRIVATE void gospa_run_threads(gospa_job *job, int workers) {
    pthread_t threads[GOSPA_MOST_THREADS];
    int count = 0;
    for (int i = 1; i < workers; i++)
        count += pthread_create(&threads[count], NULL, gospa_thread_main, job) == 0;
    gospa_work_on(job, 0);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}
#endif

/* How many workers gospa_parallel will use for `count` items; at least 1. */
GOSPA_PRIVATE int gospa_workers(gospa_call *call, size_t count) {
    int threads;
    if (!GOSPA_HAS_ATOMICS || count < 2)
        return 1;
#ifdef GOSPA_THREADS
    if (call->context.threads <= 0)
        call->context.threads = gospa_core_count();
    threads = call->context.threads;
#else
    threads = call->context.parallel_for ? call->context.threads : 1;
#endif
    threads = GOSPA_MAX(1, GOSPA_MIN(threads, GOSPA_MOST_THREADS));
    return (int)GOSPA_MIN((size_t)threads, count);
}

/* Runs the items in rising order of start, until all are done or the call fails. Not nestable. */
GOSPA_PRIVATE int gospa_parallel(gospa_call *call, size_t count, gospa_task *task, void *data) {
    int workers = gospa_workers(call, count);
    gospa_job job;
    if (count > (size_t)LONG_MAX - GOSPA_MOST_THREADS)
        return gospa_fail(call, GOSPA_ERROR_LIMIT, "too many items of work for this platform");
    job.call = call;
    job.task = task;
    job.data = data;
    job.count = (long)count;
    job.taken = job.started = 0;
    if (workers == 1) {
        gospa_work_on(&job, 0);
        return !gospa_failed(call);
    }
    fegetenv(&job.mode);
    if (call->context.parallel_for)
        call->context.parallel_for(call->context.user, workers, gospa_help_with, &job);
#ifdef GOSPA_THREADS
    else
        gospa_run_threads(&job, workers);
#endif
    return !gospa_failed(call);
}

#endif /* GOSPA_CORE_JOBS_H */

/* ---- Vectors of floats and doubles, so that a kernel is written once for every width ----

A kernel is an .inc template, included once for each set of lanes with GOSPA_LANES defined as the
set's name: portable, narrow (AVX2 or NEON) or wide (AVX-512), then _f32 or _f64. It names its
functions GOSPA_KERNEL(name), marks them GOSPA_TARGET, and uses gospa_real, gospa_vec, GOSPA_WIDTH
and the gospa_v operations. Loads and stores need no alignment. GOSPA_PICK then chooses at run time.

The portable lanes need no run-time check: plain numbers, one lane wide, or under GCC and Clang on
x86-64 the 16-byte vectors that every such machine has. */
#ifndef GOSPA_CORE_LANES_H
#define GOSPA_CORE_LANES_H

#define GOSPA_PASTE_NOW(a, b) a##b
#define GOSPA_PASTE(a, b) GOSPA_PASTE_NOW(a, b)
#define GOSPA_KERNEL(name) GOSPA_PASTE(name##_, GOSPA_LANES)
#define GOSPA_TARGET GOSPA_KERNEL(GOSPA_TARGET)
#define GOSPA_WIDTH ((int)GOSPA_KERNEL(GOSPA_WIDTH))
#define gospa_real GOSPA_KERNEL(gospa_real)
#define gospa_vec GOSPA_KERNEL(gospa_vec)
#define gospa_vload GOSPA_KERNEL(gospa_vload)
#define gospa_vstore GOSPA_KERNEL(gospa_vstore)
#define gospa_vset GOSPA_KERNEL(gospa_vset)
#define gospa_vadd GOSPA_KERNEL(gospa_vadd)
#define gospa_vsub GOSPA_KERNEL(gospa_vsub)
#define gospa_vmul GOSPA_KERNEL(gospa_vmul)
#define gospa_vdiv GOSPA_KERNEL(gospa_vdiv)
#define gospa_vmin GOSPA_KERNEL(gospa_vmin)
#define gospa_vmax GOSPA_KERNEL(gospa_vmax)
#define gospa_vfma GOSPA_KERNEL(gospa_vfma)   /* a * b + c */
#define gospa_vfnma GOSPA_KERNEL(gospa_vfnma) /* c - a * b */
#define gospa_vsum GOSPA_KERNEL(gospa_vsum)   /* of the lanes */

#if defined(__GNUC__) || defined(__clang__)
#define GOSPA_USES(instructions) __attribute__((target(instructions)))
#else
#define GOSPA_USES(instructions)
#endif

#if defined(GOSPA_SANITIZED)
#define GOSPA_UNROLL
#elif defined(__clang__)
#define GOSPA_UNROLL _Pragma("unroll")
#elif defined(__GNUC__) && __GNUC__ >= 8
#define GOSPA_UNROLL _Pragma("GCC unroll 32")
#else
#define GOSPA_UNROLL
#endif

#if defined(GOSPA_NO_SIMD) || defined(__TINYC__)
#elif defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#define GOSPA_X86
#define GOSPA_HAS_NARROW
#define GOSPA_HAS_WIDE
#elif defined(__aarch64__) || defined(_M_ARM64)
#define GOSPA_NEON
#define GOSPA_HAS_NARROW
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */
#define GOSPA_LANE_TYPES(set, real, vec)                                                           \
    typedef real gospa_real_##set;                                                                 \
    typedef vec gospa_vec_##set;                                                                   \
    enum {                                                                                         \
        GOSPA_WIDTH_##set = sizeof(vec) / sizeof(real)                                             \
    };
#define GOSPA_LANE_FUNCTION(set, type, name) GOSPA_TARGET_##set GOSPA_INLINE type name##_##set
#define GOSPA_LANE_BINARY(set, vec, name, result)                                                  \
    GOSPA_TARGET_##set GOSPA_INLINE vec name##_##set(vec a, vec b) {                               \
        return result;                                                                             \
    }
#define GOSPA_LANE_TERNARY(set, vec, name, result)                                                 \
    GOSPA_TARGET_##set GOSPA_INLINE vec name##_##set(vec a, vec b, vec c) {                        \
        return result;                                                                             \
    }
#define GOSPA_LANE_MEMORY(set, real, vec, load, store, broadcast)                                  \
    GOSPA_LANE_TYPES(set, real, vec)                                                               \
    GOSPA_LANE_FUNCTION(set, vec, gospa_vload)(const real *at) {                                   \
        vec a;                                                                                     \
        load;                                                                                      \
        return a;                                                                                  \
    }                                                                                              \
    GOSPA_LANE_FUNCTION(set, void, gospa_vstore)(real * at, vec a) {                               \
        store;                                                                                     \
    }                                                                                              \
    GOSPA_LANE_FUNCTION(set, vec, gospa_vset)(real x) {                                            \
        return broadcast;                                                                          \
    }                                                                                              \
    GOSPA_LANE_FUNCTION(set, real, gospa_vsum)(vec a) {                                            \
        real lane[GOSPA_WIDTH_##set];                                                              \
        gospa_vstore_##set(lane, a);                                                               \
        GOSPA_UNROLL for (int half = GOSPA_WIDTH_##set / 2; half > 0; half /= 2) {                 \
            for (int i = 0; i < half; i++)                                                         \
                lane[i] += lane[i + half];                                                         \
        }                                                                                          \
        return lane[0];                                                                            \
    }
#define GOSPA_LANE_INTRINSICS(set, vec, before, after)                                             \
    GOSPA_LANE_BINARY(set, vec, gospa_vadd, before##add##after(a, b))                              \
    GOSPA_LANE_BINARY(set, vec, gospa_vsub, before##sub##after(a, b))                              \
    GOSPA_LANE_BINARY(set, vec, gospa_vmul, before##mul##after(a, b))                              \
    GOSPA_LANE_BINARY(set, vec, gospa_vdiv, before##div##after(a, b))

#define GOSPA_PORTABLE_LANES(set, real, vec, broadcast, least, most)                               \
    GOSPA_LANE_MEMORY(set, real, vec, memcpy(&a, at, sizeof a), memcpy(at, &a, sizeof a),          \
                      broadcast)                                                                   \
    GOSPA_LANE_BINARY(set, vec, gospa_vadd, a + b)                                                 \
    GOSPA_LANE_BINARY(set, vec, gospa_vsub, a - b)                                                 \
    GOSPA_LANE_BINARY(set, vec, gospa_vmul, (a) * (b))                                             \
    GOSPA_LANE_BINARY(set, vec, gospa_vdiv, a / b)                                                 \
    GOSPA_LANE_BINARY(set, vec, gospa_vmin, least)                                                 \
    GOSPA_LANE_BINARY(set, vec, gospa_vmax, most)                                                  \
    GOSPA_LANE_TERNARY(set, vec, gospa_vfma, (a) * (b) + c)                                        \
    GOSPA_LANE_TERNARY(set, vec, gospa_vfnma, c - (a) * (b))

#define GOSPA_TARGET_portable_f32
#define GOSPA_TARGET_portable_f64
#if defined(GOSPA_X86)
#include <immintrin.h>
#endif
#if defined(GOSPA_X86) && (defined(__GNUC__) || defined(__clang__))
GOSPA_PORTABLE_LANES(portable_f32, float, __m128, _mm_set1_ps(x), _mm_min_ps(a, b),
                     _mm_max_ps(a, b))
GOSPA_PORTABLE_LANES(portable_f64, double, __m128d, _mm_set1_pd(x), _mm_min_pd(a, b),
                     _mm_max_pd(a, b))
#else
GOSPA_PORTABLE_LANES(portable_f32, float, float, x, GOSPA_MIN(a, b), GOSPA_MAX(a, b))
GOSPA_PORTABLE_LANES(portable_f64, double, double, x, GOSPA_MIN(a, b), GOSPA_MAX(a, b))
#endif

#if defined(GOSPA_X86)
#define GOSPA_TARGET_narrow_f32 GOSPA_USES("avx2,fma")
#define GOSPA_TARGET_narrow_f64 GOSPA_TARGET_narrow_f32
#define GOSPA_TARGET_wide_f32 GOSPA_USES("avx2,fma,avx512f,avx512dq,avx512vl")
#define GOSPA_TARGET_wide_f64 GOSPA_TARGET_wide_f32
#define GOSPA_X86_LANES(set, real, vec, mm, kind, least, most)                                     \
    GOSPA_LANE_MEMORY(set, real, vec, a = mm##loadu##kind(at), mm##storeu##kind(at, a),            \
                      mm##set1##kind(x))                                                           \
    GOSPA_LANE_INTRINSICS(set, vec, mm, kind)                                                      \
    GOSPA_LANE_BINARY(set, vec, gospa_vmin, least)                                                 \
    GOSPA_LANE_BINARY(set, vec, gospa_vmax, most)                                                  \
    GOSPA_LANE_TERNARY(set, vec, gospa_vfma, mm##fmadd##kind(a, b, c))                             \
    GOSPA_LANE_TERNARY(set, vec, gospa_vfnma, mm##fnmadd##kind(a, b, c))
GOSPA_X86_LANES(narrow_f32, float, __m256, _mm256_, _ps, _mm256_min_ps(a, b), _mm256_max_ps(a, b))
GOSPA_X86_LANES(narrow_f64, double, __m256d, _mm256_, _pd, _mm256_min_pd(a, b), _mm256_max_pd(a, b))
/* The masked forms give the same instructions, without g++ 12's false "uninitialized" warning. */
GOSPA_X86_LANES(wide_f32, float, __m512, _mm512_, _ps, _mm512_maskz_min_ps(0xffff, a, b),
                _mm512_maskz_max_ps(0xffff, a, b))
GOSPA_X86_LANES(wide_f64, double, __m512d, _mm512_, _pd, _mm512_maskz_min_pd(0xff, a, b),
                _mm512_maskz_max_pd(0xff, a, b))
#elif defined(GOSPA_NEON)
#include <arm_neon.h>
#define GOSPA_TARGET_narrow_f32
#define GOSPA_TARGET_narrow_f64
#define GOSPA_NEON_LANES(set, real, vec, kind)                                                     \
    GOSPA_LANE_MEMORY(set, real, vec, a = vld1q##kind(at), vst1q##kind(at, a), vdupq_n##kind(x))   \
    GOSPA_LANE_INTRINSICS(set, vec, v, q##kind)                                                    \
    GOSPA_LANE_BINARY(set, vec, gospa_vmin, vminq##kind(a, b))                                     \
    GOSPA_LANE_BINARY(set, vec, gospa_vmax, vmaxq##kind(a, b))                                     \
    GOSPA_LANE_TERNARY(set, vec, gospa_vfma, vfmaq##kind(c, a, b))                                 \
    GOSPA_LANE_TERNARY(set, vec, gospa_vfnma, vfmsq##kind(c, a, b))
GOSPA_NEON_LANES(narrow_f32, float, float32x4_t, _f32)
GOSPA_NEON_LANES(narrow_f64, double, float64x2_t, _f64)
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

/* The best instructions that both the processor and the operating system support. */
GOSPA_PRIVATE gospa_vectors gospa_machine_vectors(void) {
#if defined(GOSPA_X86) && defined(_MSC_VER)
    int basic[4], extended[4];
    unsigned long long saved; /* the registers that the system saves */
    __cpuid(basic, 1);
    if ((basic[2] & 0x18001000) != 0x18001000) /* FMA, OSXSAVE, AVX */
        return GOSPA_VECTORS_PORTABLE;
    __cpuidex(extended, 7, 0);
    saved = _xgetbv(0);
    if ((saved & 0x06) != 0x06 || !(extended[1] & 0x20)) /* AVX2 */
        return GOSPA_VECTORS_PORTABLE;
    if ((saved & 0xe0) != 0xe0 || ((unsigned)extended[1] & 0x80030000u) != 0x80030000u)
        return GOSPA_VECTORS_AVX2; /* no AVX-512 F, DQ and VL */
    return GOSPA_VECTORS_AVX512;
#elif defined(GOSPA_X86)
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return GOSPA_VECTORS_PORTABLE;
    if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512dq") ||
        !__builtin_cpu_supports("avx512vl"))
        return GOSPA_VECTORS_AVX2;
    return GOSPA_VECTORS_AVX512;
#elif defined(GOSPA_NEON)
    return GOSPA_VECTORS_NEON;
#else
    return GOSPA_VECTORS_PORTABLE;
#endif
}

/* The instructions that this call uses; never GOSPA_VECTORS_BEST. */
GOSPA_PRIVATE gospa_vectors gospa_call_vectors(const gospa_call *call) {
    gospa_vectors wanted = call->context.vectors, best = gospa_machine_vectors();
    if (wanted == GOSPA_VECTORS_BEST || wanted >= best)
        return best;
    return wanted == GOSPA_VECTORS_AVX2 ? wanted : GOSPA_VECTORS_PORTABLE;
}

/* The instance of kernel `name` for these instructions; `real` is f32 or f64. */
#if defined(GOSPA_HAS_WIDE)
#define GOSPA_PICK(vectors, name, real)                                                            \
    ((vectors) == GOSPA_VECTORS_AVX512 ? name##_wide_##real                                        \
     : (vectors) == GOSPA_VECTORS_AVX2 ? name##_narrow_##real                                      \
                                       : name##_portable_##real)
#elif defined(GOSPA_HAS_NARROW)
#define GOSPA_PICK(vectors, name, real)                                                            \
    ((vectors) == GOSPA_VECTORS_NEON ? name##_narrow_##real : name##_portable_##real)
#else
#define GOSPA_PICK(vectors, name, real) ((void)(vectors), name##_portable_##real)
#endif

#endif /* GOSPA_CORE_LANES_H */

/* ---- A stable sort, the same on every platform, which qsort is not ---- */
#ifndef GOSPA_CORE_SORT_H
#define GOSPA_CORE_SORT_H

/* Negative if item a goes before item b, positive if after, 0 to keep their order. */
typedef int gospa_order(const void *data, int a, int b);

/* Merge-sorts `count` items, usually indices into `data`. `spare` has room for count / 2. */
GOSPA_PRIVATE void gospa_sort(int *items, size_t count, int *spare, gospa_order *order,
                              const void *data) {
    size_t half = count / 2, left = 0, right = half, out = 0;
    if (count < 2)
        return;
    gospa_sort(items, half, spare, order, data);
    gospa_sort(items + half, count - half, spare, order, data);
    if (order(data, items[half - 1], items[half]) <= 0)
        return;
    memcpy(spare, items, half * sizeof *items);
    while (left < half) {
        int from_right = right < count && order(data, items[right], spare[left]) < 0;
        items[out++] = from_right ? items[right++] : spare[left++];
    }
}

/* Sets items to 0 ... count - 1, then sorts them. */
GOSPA_PRIVATE void gospa_sort_indices(int *items, size_t count, int *spare, gospa_order *order,
                                      const void *data) {
    for (size_t i = 0; i < count; i++)
        items[i] = (int)i;
    gospa_sort(items, count, spare, order, data);
}

/* Rising order of the doubles in `data`. */
GOSPA_PRIVATE int gospa_by_value(const void *data, int a, int b) {
    const double *values = (const double *)data;
    return GOSPA_COMPARE(values[a], values[b]);
}

#endif /* GOSPA_CORE_SORT_H */

/* ---- Hashing and seeded random numbers (SplitMix64). Saved models depend on these bits. ---- */
#ifndef GOSPA_CORE_RANDOM_H
#define GOSPA_CORE_RANDOM_H

#define GOSPA_GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

GOSPA_INLINE uint64_t gospa_scramble(uint64_t bits) {
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

/* The hash of a sequence, extended by one value. */
GOSPA_INLINE uint64_t gospa_hash(uint64_t hash, uint64_t value) {
    return gospa_scramble((hash + 1) * GOSPA_GOLDEN_RATIO + value);
}

/* `state` starts as the seed. */
GOSPA_INLINE uint64_t gospa_random(uint64_t *state) {
    return gospa_scramble(*state += GOSPA_GOLDEN_RATIO);
}

GOSPA_INLINE size_t gospa_random_below(uint64_t *state, size_t count) {
    return (size_t)(gospa_random(state) % count);
}

/* Uniform on [0, 1). */
GOSPA_INLINE double gospa_random_unit(uint64_t *state) {
    return (double)(gospa_random(state) >> 11) / 9007199254740992.0;
}

#endif /* GOSPA_CORE_RANDOM_H */

/* ---- A caller's graph, checked and turned into a sparse matrix ---- */
#ifndef GOSPA_CORE_GRAPH_H
#define GOSPA_CORE_GRAPH_H

/* A square matrix by rows: row i holds entries start[i] ... start[i + 1] - 1, in rising order of
   column and none of them zero. */
typedef struct gospa_sparse {
    int order;
    int *start;
    int *column;
    double *value;
} gospa_sparse;

GOSPA_PRIVATE int gospa_sparse_new(gospa_call *call, gospa_arena *arena, int order, size_t entries,
                                   gospa_sparse *matrix) {
    size_t starts = (size_t)order + 2; /* one spare, for filling by counts */
    if (entries > INT_MAX / 4)
        return gospa_fail(call, GOSPA_ERROR_LIMIT, "the graph has too many edges");
    matrix->order = order;
    matrix->value = GOSPA_NEW(call, arena, double, entries + (entries + starts + 1) / 2);
    if (!matrix->value)
        return 0;
    matrix->column = (int *)(void *)(matrix->value + entries);
    matrix->start = matrix->column + entries;
    return 1;
}

/* Filling by counts: count each entry of a row, open the matrix, then put the same entries. */
GOSPA_INLINE void gospa_sparse_count(gospa_sparse *matrix, int row) {
    matrix->start[row + 2]++;
}

GOSPA_INLINE void gospa_sparse_open(gospa_sparse *matrix) {
    for (int row = 0; row < matrix->order; row++)
        matrix->start[row + 2] += matrix->start[row + 1];
}

GOSPA_INLINE void gospa_sparse_put(gospa_sparse *matrix, int row, int column, double value) {
    int at = matrix->start[row + 1]++;
    matrix->column[at] = column;
    matrix->value[at] = value;
}

/* The result's rows are in order of column even if the input's are not. */
GOSPA_PRIVATE int gospa_sparse_transpose(gospa_call *call, gospa_arena *arena,
                                         const gospa_sparse *matrix, gospa_sparse *transposed) {
    int entries = matrix->start[matrix->order];
    if (!gospa_sparse_new(call, arena, matrix->order, (size_t)entries, transposed))
        return 0;
    for (int at = 0; at < entries; at++)
        gospa_sparse_count(transposed, matrix->column[at]);
    gospa_sparse_open(transposed);
    for (int row = 0; row < matrix->order; row++)
        for (int at = matrix->start[row]; at < matrix->start[row + 1]; at++)
            gospa_sparse_put(transposed, matrix->column[at], row, matrix->value[at]);
    return 1;
}

GOSPA_PRIVATE int gospa_check_graph(gospa_call *call, const gospa_graph *graph, int most_nodes) {
    const char *fault = NULL;
    if (!graph)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "the graph is null");
    if (graph->node_count > most_nodes)
        return gospa_fail(call, GOSPA_ERROR_LIMIT, "the graph has %d nodes, and the limit is %d",
                          graph->node_count, most_nodes);
    if (graph->node_count < 0 || graph->edge_count < 0 || graph->attribute_count < 0)
        fault = "a negative count";
    else if (graph->edge_count > 0 && !graph->edges)
        fault = "an edge count but no edges";
    else if (graph->edge_count > 0 && graph->adjacency)
        fault = "both an edge list and an adjacency matrix";
    else if (graph->node_count > 0 && !graph->attributes != !graph->attribute_count)
        fault = "only one of attributes and attribute_count";
    else if (graph->labels && graph->attributes)
        fault = "both labels and attributes";
    else if (graph->attributes &&
             !gospa_all_finite(graph->attributes,
                               (size_t)graph->node_count * (size_t)graph->attribute_count))
        fault = "an attribute that is NaN or infinite";
    else if (graph->weights && !gospa_all_finite(graph->weights, (size_t)graph->edge_count))
        fault = "a weight that is NaN or infinite";
    return fault ? gospa_fail(call, GOSPA_ERROR_ARGUMENT, "the graph has %s", fault) : 1;
}

GOSPA_PRIVATE int gospa_read_adjacency(gospa_call *call, gospa_arena *arena,
                                       const gospa_graph *graph, gospa_sparse *matrix) {
    size_t n = (size_t)graph->node_count, entries = 0;
    const double *dense = graph->adjacency;
    if (!gospa_all_finite(dense, n * n))
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "the adjacency matrix has a NaN or infinity");
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++) {
            if (!graph->directed && dense[i * n + j] != dense[j * n + i])
                return gospa_fail(call, GOSPA_ERROR_ARGUMENT,
                                  "the adjacency matrix of an undirected graph is not symmetric "
                                  "at nodes %d and %d",
                                  (int)i, (int)j);
            entries += dense[i * n + j] != 0;
        }
    if (!gospa_sparse_new(call, arena, graph->node_count, entries, matrix))
        return 0;
    for (size_t i = 0; i < n; i++) {
        matrix->start[i + 1] = matrix->start[i];
        for (size_t j = 0; j < n; j++)
            if (dense[i * n + j] != 0)
                gospa_sparse_put(matrix, (int)i, (int)j, dense[i * n + j]);
    }
    return 1;
}

/* Removes zeros and repeats from rows that are in order of column. */
GOSPA_PRIVATE int gospa_merge_repeated_edges(gospa_call *call, gospa_sparse *matrix) {
    int kept = 0, at = 0;
    for (int row = 0; row < matrix->order; row++) {
        for (int end = matrix->start[row + 1]; at < end; at++) {
            int repeats = at + 1 < end && matrix->column[at + 1] == matrix->column[at];
            if (repeats && matrix->value[at + 1] != matrix->value[at])
                return gospa_fail(call, GOSPA_ERROR_ARGUMENT,
                                  "the edge between nodes %d and %d is listed with two weights",
                                  row, matrix->column[at]);
            if (repeats || matrix->value[at] == 0)
                continue;
            matrix->column[kept] = matrix->column[at];
            matrix->value[kept++] = matrix->value[at];
        }
        matrix->start[row + 1] = kept;
    }
    return 1;
}

/* The transpose of the listed edges, in no order within a row. */
GOSPA_PRIVATE int gospa_list_reversed_edges(gospa_call *call, gospa_arena *arena,
                                            const gospa_graph *graph, gospa_sparse *reversed) {
    size_t count = (size_t)graph->edge_count;
    if (!gospa_sparse_new(call, arena, graph->node_count, count * (graph->directed ? 1 : 2),
                          reversed))
        return 0;
    for (size_t end = 0; end < 2 * count; end++) {
        int node = graph->edges[end];
        if (node < 0 || node >= graph->node_count)
            return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "edge %d names node %d of %d nodes",
                              (int)(end / 2), node, graph->node_count);
        if (end % 2 || !graph->directed)
            gospa_sparse_count(reversed, node);
    }
    gospa_sparse_open(reversed);
    for (size_t end = 0; end < 2 * count; end++)
        if (end % 2 || !graph->directed)
            gospa_sparse_put(reversed, graph->edges[end], graph->edges[end ^ 1],
                             graph->weights ? graph->weights[end / 2] : 1.0);
    return 1;
}

/* Checks everything about a graph, and gives its adjacency matrix. */
GOSPA_PRIVATE int gospa_read_graph(gospa_call *call, gospa_arena *arena, const gospa_graph *graph,
                                   int most_nodes, gospa_sparse *adjacency) {
    gospa_arena temporary = {NULL, NULL, NULL};
    gospa_sparse reversed;
    int read;
    if (!gospa_check_graph(call, graph, most_nodes))
        return 0;
    if (graph->adjacency)
        return gospa_read_adjacency(call, arena, graph, adjacency);
    read = gospa_list_reversed_edges(call, &temporary, graph, &reversed) &&
           gospa_sparse_transpose(call, arena, &reversed, adjacency) &&
           gospa_merge_repeated_edges(call, adjacency);
    gospa_rewind(call, &temporary, NULL);
    return read;
}

#endif /* GOSPA_CORE_GRAPH_H */

/* ---- The container that every stored object uses ----

    file     8 bytes of magic, u64 length of the whole file, sections, u32 CRC-32 of all before it
    section  4 bytes of tag, u32 version, u64 length of the content, the content

Numbers are little-endian, and reals are IEEE 754. A reader skips sections that it does not know. */
#ifndef GOSPA_CORE_CONTAINER_H
#define GOSPA_CORE_CONTAINER_H

#define GOSPA_MAGIC "GOSPA\r\n\x1a" /* shows a transfer in text mode */
#define GOSPA_HEAD_BYTES 16         /* of a file, and of a section */
#define GOSPA_CHECKSUM_BYTES 4

GOSPA_PRIVATE uint32_t gospa_crc32(const unsigned char *bytes, size_t size) {
    uint32_t table[256], crc = 0xffffffffu;
    for (uint32_t i = 0; i < 256; i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xedb88320u : 0);
    }
    for (size_t i = 0; i < size; i++)
        crc = table[(crc ^ bytes[i]) & 0xff] ^ crc >> 8;
    return ~crc;
}

/* Counts every byte and stores those that fit, so one routine both measures and writes. */
typedef struct gospa_writer {
    unsigned char *bytes;
    size_t capacity;
    size_t size;
} gospa_writer;

GOSPA_PRIVATE void gospa_put_bytes(gospa_writer *writer, const void *bytes, size_t size) {
    if (size > 0 && size <= writer->capacity && writer->size <= writer->capacity - size)
        memcpy(writer->bytes + writer->size, bytes, size);
    writer->size += size;
}

/* The low `size` bytes of a number. */
GOSPA_PRIVATE void gospa_put_number(gospa_writer *writer, uint64_t number, size_t size) {
    unsigned char bytes[8];
    for (size_t i = 0; i < size; i++)
        bytes[i] = (unsigned char)(number >> 8 * i);
    gospa_put_bytes(writer, bytes, size);
}

GOSPA_PRIVATE void gospa_put_int(gospa_writer *writer, int number) {
    gospa_put_number(writer, (uint32_t)number, 4);
}

GOSPA_PRIVATE void gospa_put_doubles(gospa_writer *writer, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        gospa_put_number(writer, bits, 8);
    }
}

/* Fills in the length that ends the head which starts at `head`. */
GOSPA_PRIVATE void gospa_put_length(const gospa_writer *writer, size_t head, size_t length) {
    gospa_writer at_length = *writer;
    at_length.size = head + 8;
    gospa_put_number(&at_length, length, 8);
}

GOSPA_PRIVATE gospa_writer gospa_begin_file(void *buffer, size_t capacity) {
    gospa_writer writer = {(unsigned char *)buffer, buffer ? capacity : 0, 0};
    gospa_put_bytes(&writer, GOSPA_MAGIC, 8);
    gospa_put_number(&writer, 0, 8);
    return writer;
}

/* Returns what gospa_end_section needs. */
GOSPA_PRIVATE size_t gospa_begin_section(gospa_writer *writer, const char *tag, int version) {
    gospa_put_bytes(writer, tag, 4);
    gospa_put_int(writer, version);
    gospa_put_number(writer, 0, 8);
    return writer->size - GOSPA_HEAD_BYTES;
}

GOSPA_PRIVATE void gospa_end_section(const gospa_writer *writer, size_t head) {
    gospa_put_length(writer, head, writer->size - head - GOSPA_HEAD_BYTES);
}

/* Returns the size of the file, which is whole only if that is within the capacity. */
GOSPA_PRIVATE size_t gospa_end_file(gospa_writer *writer) {
    size_t size = writer->size + GOSPA_CHECKSUM_BYTES;
    if (size <= writer->capacity) {
        gospa_put_length(writer, 0, size);
        gospa_put_number(writer, gospa_crc32(writer->bytes, writer->size), GOSPA_CHECKSUM_BYTES);
    }
    return size;
}

/* Reading past the end fails the call and gives zeros, so a loader checks only before it uses a
   value as a size or an index. */
typedef struct gospa_reader {
    gospa_call *call;
    const unsigned char *bytes;
    size_t left;
} gospa_reader;

GOSPA_PRIVATE int gospa_damaged(const gospa_reader *reader, const char *what) {
    return gospa_fail(reader->call, GOSPA_ERROR_FORMAT, "the file is damaged: %s", what);
}

/* The next `size` bytes, or null. */
GOSPA_PRIVATE const unsigned char *gospa_get_bytes(gospa_reader *reader, uint64_t size) {
    const unsigned char *bytes = reader->bytes;
    if (size > reader->left) {
        gospa_damaged(reader, "a section ends too soon");
        reader->left = 0;
        return NULL;
    }
    reader->bytes += (size_t)size;
    reader->left -= (size_t)size;
    return bytes;
}

GOSPA_PRIVATE uint64_t gospa_get_number(gospa_reader *reader, size_t size) {
    const unsigned char *bytes = gospa_get_bytes(reader, size);
    uint64_t number = 0;
    for (size_t i = 0; bytes && i < size; i++)
        number |= (uint64_t)bytes[i] << 8 * i;
    return number;
}

/* An int from least to most; any other fails the call and gives `least`. */
GOSPA_PRIVATE int gospa_get_int(gospa_reader *reader, int least, int most) {
    int number = (int)(uint32_t)gospa_get_number(reader, 4);
    if (number >= least && number <= most)
        return number;
    gospa_damaged(reader, "a number is out of range");
    return least;
}

/* The count of the items that follow, each at least `item_bytes` long. It is never more than the
   section can hold, so a damaged file cannot ask for much more memory than its own size. */
GOSPA_PRIVATE int gospa_get_count(gospa_reader *reader, size_t item_bytes) {
    return gospa_get_int(reader, 0, (int)GOSPA_MIN(reader->left / item_bytes, (size_t)INT_MAX));
}

/* Finite doubles. Returns whether the call is still sound. */
GOSPA_PRIVATE int gospa_get_doubles(gospa_reader *reader, double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = gospa_get_number(reader, 8);
        memcpy(&values[i], &bits, sizeof bits);
    }
    if (!gospa_all_finite(values, count))
        return gospa_damaged(reader, "a number is NaN or infinite");
    return !gospa_failed(reader->call);
}

/* Checks the magic, the length and the checksum, and gives a reader over the sections. */
GOSPA_PRIVATE int gospa_open_file(gospa_call *call, const void *bytes, size_t size,
                                  gospa_reader *file) {
    gospa_reader reader = {call, (const unsigned char *)bytes, size};
    uint64_t length;
    if (!bytes || size == 0 || memcmp(bytes, GOSPA_MAGIC, GOSPA_MIN(size, 8)) != 0)
        return gospa_fail(call, GOSPA_ERROR_FORMAT, "this is not a file that gospa saved");
    if (size < GOSPA_HEAD_BYTES + GOSPA_CHECKSUM_BYTES)
        return gospa_damaged(&reader, "it is cut short");
    gospa_get_bytes(&reader, 8);
    length = gospa_get_number(&reader, 8);
    if (length != size)
        return gospa_damaged(&reader, length > size ? "it is cut short" : "bytes follow its end");
    *file = reader;
    file->left -= GOSPA_CHECKSUM_BYTES;
    gospa_get_bytes(&reader, file->left);
    if (gospa_get_number(&reader, GOSPA_CHECKSUM_BYTES) !=
        gospa_crc32((const unsigned char *)bytes, size - GOSPA_CHECKSUM_BYTES))
        return gospa_damaged(&reader, "its checksum does not match");
    return 1;
}

/* Gives a reader over the section with this tag, and returns its version. Returns 0 if there is
   none, which is no failure, or if it is damaged or newer than `newest`, which are. */
GOSPA_PRIVATE int gospa_find_section(gospa_reader file, const char *tag, int newest,
                                     gospa_reader *section) {
    while (file.left > 0) {
        const unsigned char *found = gospa_get_bytes(&file, 4);
        int version = gospa_get_int(&file, 1, INT_MAX);
        uint64_t length = gospa_get_number(&file, 8);
        const unsigned char *content = gospa_get_bytes(&file, length);
        if (!found || gospa_failed(file.call))
            return 0;
        if (memcmp(found, tag, 4) != 0)
            continue;
        if (version > newest)
            return gospa_fail(file.call, GOSPA_ERROR_UNSUPPORTED,
                              "the file is from a newer release of gospa: its section %.4s has "
                              "version %d, and this release reads up to %d",
                              tag, version, newest);
        section->call = file.call;
        section->bytes = content;
        section->left = (size_t)length;
        return version;
    }
    return 0;
}

#endif /* GOSPA_CORE_CONTAINER_H */

/* ==== The implementation of the Laplacian graph kernels ==== */

/* ---- Cholesky factors of small dense matrices and of large sparse ones ---- */
#ifndef GOSPA_MLG_CHOLESKY_H
#define GOSPA_MLG_CHOLESKY_H

/* A pivot below this share of its diagonal entry has kept fewer than four digits. */
#define GOSPA_MLG_LEAST_PIVOT 1e-12
#define GOSPA_MLG_ROWS_PER_REPORT 32

/* The lower triangle of a symmetric matrix, by rows. Row i is stored from column first[i] on; the
   factor has no entries further left either. A packed matrix has whole rows, and no arrays. */
typedef struct gospa_mlg_triangle {
    int order;
    double *value;
    const int *first;
    const int *offset; /* where column 0 of the row would be */
} gospa_mlg_triangle;

/* The entries in a packed triangle, which is also where row `order` starts in a larger one. */
GOSPA_INLINE size_t gospa_mlg_packed_size(int order) {
    return (size_t)order * ((size_t)order + 1) / 2;
}

GOSPA_INLINE gospa_mlg_triangle gospa_mlg_packed(double *value, int order) {
    gospa_mlg_triangle matrix = {order, value, NULL, NULL};
    return matrix;
}

GOSPA_INLINE int gospa_mlg_first(const gospa_mlg_triangle *matrix, int i) {
    return matrix->first ? matrix->first[i] : 0;
}

GOSPA_INLINE double *gospa_mlg_row(const gospa_mlg_triangle *matrix, int i) {
    return matrix->value + (matrix->first ? (size_t)matrix->offset[i] : gospa_mlg_packed_size(i));
}

GOSPA_INLINE double gospa_mlg_dot(const double *a, const double *b, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* Lets the host cancel a long loop over rows, and costs a short one nothing. */
GOSPA_INLINE int gospa_mlg_next_row(gospa_call *call, int row) {
    return (row + 1) % GOSPA_MLG_ROWS_PER_REPORT != 0 || gospa_advance(call, 0);
}

GOSPA_PRIVATE int gospa_mlg_lost_precision(gospa_call *call) {
    return gospa_fail(call, GOSPA_ERROR_NUMERIC,
                      "eta and gamma are too far in scale from the weights and the nodes' features "
                      "or kernel: rescale those, or raise eta and gamma");
}

/* Replaces A by R, where A = R R', but with 1 / R_ii on the diagonal. */
GOSPA_PRIVATE int gospa_mlg_factorise(gospa_call *call, const gospa_mlg_triangle *matrix) {
    for (int i = 0; i < matrix->order; i++) {
        double *row = gospa_mlg_row(matrix, i), pivot = row[i];
        int first = gospa_mlg_first(matrix, i);
        for (int j = first; j < i; j++) {
            const double *above = gospa_mlg_row(matrix, j);
            int from = GOSPA_MAX(first, gospa_mlg_first(matrix, j));
            row[j] = (row[j] - gospa_mlg_dot(row + from, above + from, j - from)) * above[j];
            pivot -= row[j] * row[j];
        }
        if (!gospa_is_finite(pivot) || pivot <= GOSPA_MLG_LEAST_PIVOT * fabs(row[i]))
            return gospa_mlg_lost_precision(call);
        row[i] = 1 / sqrt(pivot);
        if (!gospa_mlg_next_row(call, i))
            return 0;
    }
    return 1;
}

/* log |A| from the factor, with one logarithm for many pivots. */
GOSPA_PRIVATE double gospa_mlg_log_determinant(const gospa_mlg_triangle *factor) {
    double sum = 0, product = 1;
    for (int i = 0; i < factor->order; i++) {
        product *= gospa_mlg_row(factor, i)[i];
        if (product < 1e-100 || product > 1e100) {
            sum += log(product);
            product = 1;
        }
    }
    return -2 * (sum + log(product));
}

/* Gives U' A^-1 U, packed, from A's factor. U has `width` columns, and becomes R^-1 U. */
GOSPA_PRIVATE int gospa_mlg_inverse_form(gospa_call *call, const gospa_mlg_triangle *factor,
                                         double *u, int width, double *form) {
    memset(form, 0, gospa_mlg_packed_size(width) * sizeof *form);
    for (int i = 0; i < factor->order; i++) {
        const double *row = gospa_mlg_row(factor, i);
        double *solved = u + (size_t)i * (size_t)width, *entry = form;
        for (int j = gospa_mlg_first(factor, i); j < i; j++) {
            const double *above = u + (size_t)j * (size_t)width, weight = row[j];
            if (weight != 0)
                for (int a = 0; a < width; a++)
                    solved[a] -= weight * above[a];
        }
        for (int a = 0; a < width; entry += ++a) {
            double weight = solved[a] *= row[i];
            if (weight != 0)
                for (int b = 0; b <= a; b++)
                    entry[b] += weight * solved[b];
        }
        if (!gospa_mlg_next_row(call, i))
            return 0;
    }
    return 1;
}

#endif /* GOSPA_MLG_CHOLESKY_H */

/* ---- The two inner loops, for each width of vector ---- */
#ifndef GOSPA_MLG_VECTORS_H
#define GOSPA_MLG_VECTORS_H

#define GOSPA_MLG_BLOCK 8          /* doubles in the widest vector */
#define GOSPA_MLG_ORTHOGONAL 1e-14 /* the cosine at which Jacobi's method leaves two rows alone */

#define GOSPA_LANES portable_f64
/* FLG^2 between one embedding and the GOSPA_MLG_BLOCK anchors of a block, an anchor in each lane.

   S_X + S_Y = V D^-1 V' is factorised by columns, four rows at a time. With the roots of the two
   matrices' own pivots, FLG^2 is the product of root_X root_Y / D_j. A pivot is concave in the
   matrix, so no factor is above 1: nothing overflows, and no logarithm is needed. */
GOSPA_TARGET GOSPA_PRIVATE void GOSPA_KERNEL(gospa_mlg_compare_block)(const double *embedding,
                                                                      const double *block,
                                                                      int width, double *work,
                                                                      double *squares) {
    const size_t lanes = GOSPA_WIDTH, order = (size_t)width, roots = gospa_mlg_packed_size(width);
    double *inverse = work + roots * lanes, *multiplier = inverse + order * lanes;
    for (size_t lane = 0; lane < GOSPA_MLG_BLOCK; lane += lanes) {
        const double *anchor = block + lane;
        gospa_vec product = gospa_vset(embedding[roots + order]);
        for (size_t j = 0; j < order; j++) {
            const double *pivot_row = work + j * (j + 1) / 2 * lanes;
            gospa_vec reciprocal, both_roots;
            for (size_t k = 0; k < j * lanes; k += lanes)
                gospa_vstore(multiplier + k,
                             gospa_vmul(gospa_vload(pivot_row + k), gospa_vload(inverse + k)));
            for (size_t i = j; i < order; i += 4) {
                double *row[4];
                gospa_vec sum[4];
                GOSPA_UNROLL for (size_t r = 0; r < 4; r++) {
                    size_t index = GOSPA_MIN(i + r, order - 1); /* the last row may repeat */
                    size_t start = index * (index + 1) / 2;
                    row[r] = work + start * lanes;
                    sum[r] = gospa_vadd(gospa_vset(embedding[start + j]),
                                        gospa_vload(anchor + (start + j) * GOSPA_MLG_BLOCK));
                }
                for (size_t k = 0; k < j * lanes; k += lanes) {
                    gospa_vec factor = gospa_vload(multiplier + k);
                    GOSPA_UNROLL for (size_t r = 0; r < 4; r++) {
                        sum[r] = gospa_vfnma(gospa_vload(row[r] + k), factor, sum[r]);
                    }
                }
                GOSPA_UNROLL for (size_t r = 0; r < 4; r++) {
                    gospa_vstore(row[r] + j * lanes, sum[r]);
                }
            }
            reciprocal = gospa_vdiv(gospa_vset(1), gospa_vload(pivot_row + j * lanes));
            gospa_vstore(inverse + j * lanes, reciprocal);
            both_roots = gospa_vmul(gospa_vset(embedding[roots + j]),
                                    gospa_vload(anchor + (roots + j) * GOSPA_MLG_BLOCK));
            product = gospa_vmul(product, gospa_vmul(both_roots, reciprocal));
        }
        gospa_vstore(squares + lane, product);
    }
}

/* Turns two rows in their plane until they are orthogonal. Returns whether they were not already.
   `length` is a multiple of GOSPA_MLG_BLOCK. */
GOSPA_TARGET GOSPA_PRIVATE int GOSPA_KERNEL(gospa_mlg_rotate)(double *a, double *b, size_t length) {
    gospa_vec aa = gospa_vset(0), bb = aa, ab = aa, cosine, sine;
    double a_squared, b_squared, overlap, cotangent, tangent;
    for (size_t i = 0; i < length; i += GOSPA_WIDTH) {
        gospa_vec x = gospa_vload(a + i), y = gospa_vload(b + i);
        aa = gospa_vfma(x, x, aa);
        bb = gospa_vfma(y, y, bb);
        ab = gospa_vfma(x, y, ab);
    }
    a_squared = gospa_vsum(aa);
    b_squared = gospa_vsum(bb);
    overlap = gospa_vsum(ab);
    if (fabs(overlap) <= GOSPA_MLG_ORTHOGONAL * sqrt(a_squared * b_squared))
        return 0;
    cotangent = (b_squared - a_squared) / (2 * overlap); /* of twice the angle */
    tangent = (cotangent < 0 ? -1 : 1) / (fabs(cotangent) + sqrt(1 + cotangent * cotangent));
    cosine = gospa_vset(1 / sqrt(1 + tangent * tangent));
    sine = gospa_vmul(cosine, gospa_vset(tangent));
    for (size_t i = 0; i < length; i += GOSPA_WIDTH) {
        gospa_vec x = gospa_vload(a + i), y = gospa_vload(b + i);
        gospa_vstore(a + i, gospa_vfnma(sine, y, gospa_vmul(cosine, x)));
        gospa_vstore(b + i, gospa_vfma(sine, x, gospa_vmul(cosine, y)));
    }
    return 1;
}
#undef GOSPA_LANES

#ifdef GOSPA_HAS_NARROW
#define GOSPA_LANES narrow_f64
/* FLG^2 between one embedding and the GOSPA_MLG_BLOCK anchors of a block, an anchor in each lane.

   S_X + S_Y = V D^-1 V' is factorised by columns, four rows at a time. With the roots of the two
   matrices' own pivots, FLG^2 is the product of root_X root_Y / D_j. A pivot is concave in the
   matrix, so no factor is above 1: nothing overflows, and no logarithm is needed. */
GOSPA_TARGET GOSPA_PRIVATE void GOSPA_KERNEL(gospa_mlg_compare_block)(const double *embedding,
                                                                      const double *block,
                                                                      int width, double *work,
                                                                      double *squares) {
    const size_t lanes = GOSPA_WIDTH, order = (size_t)width, roots = gospa_mlg_packed_size(width);
    double *inverse = work + roots * lanes, *multiplier = inverse + order * lanes;
    for (size_t lane = 0; lane < GOSPA_MLG_BLOCK; lane += lanes) {
        const double *anchor = block + lane;
        gospa_vec product = gospa_vset(embedding[roots + order]);
        for (size_t j = 0; j < order; j++) {
            const double *pivot_row = work + j * (j + 1) / 2 * lanes;
            gospa_vec reciprocal, both_roots;
            for (size_t k = 0; k < j * lanes; k += lanes)
                gospa_vstore(multiplier + k,
                             gospa_vmul(gospa_vload(pivot_row + k), gospa_vload(inverse + k)));
            for (size_t i = j; i < order; i += 4) {
                double *row[4];
                gospa_vec sum[4];
                GOSPA_UNROLL for (size_t r = 0; r < 4; r++) {
                    size_t index = GOSPA_MIN(i + r, order - 1); /* the last row may repeat */
                    size_t start = index * (index + 1) / 2;
                    row[r] = work + start * lanes;
                    sum[r] = gospa_vadd(gospa_vset(embedding[start + j]),
                                        gospa_vload(anchor + (start + j) * GOSPA_MLG_BLOCK));
                }
                for (size_t k = 0; k < j * lanes; k += lanes) {
                    gospa_vec factor = gospa_vload(multiplier + k);
                    GOSPA_UNROLL for (size_t r = 0; r < 4; r++) {
                        sum[r] = gospa_vfnma(gospa_vload(row[r] + k), factor, sum[r]);
                    }
                }
                GOSPA_UNROLL for (size_t r = 0; r < 4; r++) {
                    gospa_vstore(row[r] + j * lanes, sum[r]);
                }
            }
            reciprocal = gospa_vdiv(gospa_vset(1), gospa_vload(pivot_row + j * lanes));
            gospa_vstore(inverse + j * lanes, reciprocal);
            both_roots = gospa_vmul(gospa_vset(embedding[roots + j]),
                                    gospa_vload(anchor + (roots + j) * GOSPA_MLG_BLOCK));
            product = gospa_vmul(product, gospa_vmul(both_roots, reciprocal));
        }
        gospa_vstore(squares + lane, product);
    }
}

/* Turns two rows in their plane until they are orthogonal. Returns whether they were not already.
   `length` is a multiple of GOSPA_MLG_BLOCK. */
GOSPA_TARGET GOSPA_PRIVATE int GOSPA_KERNEL(gospa_mlg_rotate)(double *a, double *b, size_t length) {
    gospa_vec aa = gospa_vset(0), bb = aa, ab = aa, cosine, sine;
    double a_squared, b_squared, overlap, cotangent, tangent;
    for (size_t i = 0; i < length; i += GOSPA_WIDTH) {
        gospa_vec x = gospa_vload(a + i), y = gospa_vload(b + i);
        aa = gospa_vfma(x, x, aa);
        bb = gospa_vfma(y, y, bb);
        ab = gospa_vfma(x, y, ab);
    }
    a_squared = gospa_vsum(aa);
    b_squared = gospa_vsum(bb);
    overlap = gospa_vsum(ab);
    if (fabs(overlap) <= GOSPA_MLG_ORTHOGONAL * sqrt(a_squared * b_squared))
        return 0;
    cotangent = (b_squared - a_squared) / (2 * overlap); /* of twice the angle */
    tangent = (cotangent < 0 ? -1 : 1) / (fabs(cotangent) + sqrt(1 + cotangent * cotangent));
    cosine = gospa_vset(1 / sqrt(1 + tangent * tangent));
    sine = gospa_vmul(cosine, gospa_vset(tangent));
    for (size_t i = 0; i < length; i += GOSPA_WIDTH) {
        gospa_vec x = gospa_vload(a + i), y = gospa_vload(b + i);
        gospa_vstore(a + i, gospa_vfnma(sine, y, gospa_vmul(cosine, x)));
        gospa_vstore(b + i, gospa_vfma(sine, x, gospa_vmul(cosine, y)));
    }
    return 1;
}
#undef GOSPA_LANES
#endif

#ifdef GOSPA_HAS_WIDE
#define GOSPA_LANES wide_f64
/* FLG^2 between one embedding and the GOSPA_MLG_BLOCK anchors of a block, an anchor in each lane.

   S_X + S_Y = V D^-1 V' is factorised by columns, four rows at a time. With the roots of the two
   matrices' own pivots, FLG^2 is the product of root_X root_Y / D_j. A pivot is concave in the
   matrix, so no factor is above 1: nothing overflows, and no logarithm is needed. */
GOSPA_TARGET GOSPA_PRIVATE void GOSPA_KERNEL(gospa_mlg_compare_block)(const double *embedding,
                                                                      const double *block,
                                                                      int width, double *work,
                                                                      double *squares) {
    const size_t lanes = GOSPA_WIDTH, order = (size_t)width, roots = gospa_mlg_packed_size(width);
    double *inverse = work + roots * lanes, *multiplier = inverse + order * lanes;
    for (size_t lane = 0; lane < GOSPA_MLG_BLOCK; lane += lanes) {
        const double *anchor = block + lane;
        gospa_vec product = gospa_vset(embedding[roots + order]);
        for (size_t j = 0; j < order; j++) {
            const double *pivot_row = work + j * (j + 1) / 2 * lanes;
            gospa_vec reciprocal, both_roots;
            for (size_t k = 0; k < j * lanes; k += lanes)
                gospa_vstore(multiplier + k,
                             gospa_vmul(gospa_vload(pivot_row + k), gospa_vload(inverse + k)));
            for (size_t i = j; i < order; i += 4) {
                double *row[4];
                gospa_vec sum[4];
                GOSPA_UNROLL for (size_t r = 0; r < 4; r++) {
                    size_t index = GOSPA_MIN(i + r, order - 1); /* the last row may repeat */
                    size_t start = index * (index + 1) / 2;
                    row[r] = work + start * lanes;
                    sum[r] = gospa_vadd(gospa_vset(embedding[start + j]),
                                        gospa_vload(anchor + (start + j) * GOSPA_MLG_BLOCK));
                }
                for (size_t k = 0; k < j * lanes; k += lanes) {
                    gospa_vec factor = gospa_vload(multiplier + k);
                    GOSPA_UNROLL for (size_t r = 0; r < 4; r++) {
                        sum[r] = gospa_vfnma(gospa_vload(row[r] + k), factor, sum[r]);
                    }
                }
                GOSPA_UNROLL for (size_t r = 0; r < 4; r++) {
                    gospa_vstore(row[r] + j * lanes, sum[r]);
                }
            }
            reciprocal = gospa_vdiv(gospa_vset(1), gospa_vload(pivot_row + j * lanes));
            gospa_vstore(inverse + j * lanes, reciprocal);
            both_roots = gospa_vmul(gospa_vset(embedding[roots + j]),
                                    gospa_vload(anchor + (roots + j) * GOSPA_MLG_BLOCK));
            product = gospa_vmul(product, gospa_vmul(both_roots, reciprocal));
        }
        gospa_vstore(squares + lane, product);
    }
}

/* Turns two rows in their plane until they are orthogonal. Returns whether they were not already.
   `length` is a multiple of GOSPA_MLG_BLOCK. */
GOSPA_TARGET GOSPA_PRIVATE int GOSPA_KERNEL(gospa_mlg_rotate)(double *a, double *b, size_t length) {
    gospa_vec aa = gospa_vset(0), bb = aa, ab = aa, cosine, sine;
    double a_squared, b_squared, overlap, cotangent, tangent;
    for (size_t i = 0; i < length; i += GOSPA_WIDTH) {
        gospa_vec x = gospa_vload(a + i), y = gospa_vload(b + i);
        aa = gospa_vfma(x, x, aa);
        bb = gospa_vfma(y, y, bb);
        ab = gospa_vfma(x, y, ab);
    }
    a_squared = gospa_vsum(aa);
    b_squared = gospa_vsum(bb);
    overlap = gospa_vsum(ab);
    if (fabs(overlap) <= GOSPA_MLG_ORTHOGONAL * sqrt(a_squared * b_squared))
        return 0;
    cotangent = (b_squared - a_squared) / (2 * overlap); /* of twice the angle */
    tangent = (cotangent < 0 ? -1 : 1) / (fabs(cotangent) + sqrt(1 + cotangent * cotangent));
    cosine = gospa_vset(1 / sqrt(1 + tangent * tangent));
    sine = gospa_vmul(cosine, gospa_vset(tangent));
    for (size_t i = 0; i < length; i += GOSPA_WIDTH) {
        gospa_vec x = gospa_vload(a + i), y = gospa_vload(b + i);
        gospa_vstore(a + i, gospa_vfnma(sine, y, gospa_vmul(cosine, x)));
        gospa_vstore(b + i, gospa_vfma(sine, x, gospa_vmul(cosine, y)));
    }
    return 1;
}
#undef GOSPA_LANES
#endif

#endif /* GOSPA_MLG_VECTORS_H */

/* ---- Eigenpairs of a positive semidefinite matrix, by the one-sided Jacobi method ----

A pivoted Cholesky factorisation gives K = G' G, with as many rows in G as K has rank. Rotating two
rows keeps that true, and once all are orthogonal they are the sqrt(lambda_i) u_i. Only whole rows
are touched, no eigenvector has to be accumulated, and small eigenvalues keep their digits. */
#ifndef GOSPA_MLG_JACOBI_H
#define GOSPA_MLG_JACOBI_H

#define GOSPA_MLG_NEGLIGIBLE 1e-13 /* of the largest entry: a pivot that is only rounding error */
#define GOSPA_MLG_INDEFINITE 1e-4  /* of the largest entry: a remainder that is not */
#define GOSPA_MLG_MOST_SWEEPS 60   /* about ten are needed */

typedef struct gospa_mlg_spectrum {
    int rank;
    size_t stride;  /* between rows */
    double *rows;   /* sqrt(lambda) u, of K divided by `scale` */
    double *values; /* each row's lambda, likewise */
    int *rising;    /* the rows, in order of lambda */
    double scale;
} gospa_mlg_spectrum;

GOSPA_PRIVATE int gospa_mlg_indefinite(gospa_call *call) {
    return gospa_fail(call, GOSPA_ERROR_NUMERIC, "the node kernel is not positive semidefinite");
}

GOSPA_PRIVATE double gospa_mlg_largest(const double *values, size_t count) {
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = GOSPA_MAX(largest, fabs(values[i]));
    return largest;
}

/* Moves rank-one terms from the matrix into the spectrum's rows, until only noise is left. */
GOSPA_PRIVATE int gospa_mlg_take_rows(gospa_call *call, double *matrix, size_t n,
                                      gospa_mlg_spectrum *spectrum) {
    for (; (size_t)spectrum->rank < n; spectrum->rank++) {
        double *row = spectrum->rows + (size_t)spectrum->rank * spectrum->stride;
        double noise = GOSPA_MLG_NEGLIGIBLE, root;
        size_t pivot = 0;
        for (size_t i = 0; i < n; i++) {
            pivot = matrix[i * n + i] > matrix[pivot * n + pivot] ? i : pivot;
            noise = GOSPA_MAX(noise, -matrix[i * n + i]);
        }
        if (matrix[pivot * n + pivot] <= noise)
            break;
        root = sqrt(matrix[pivot * n + pivot]);
        for (size_t i = 0; i < n; i++)
            row[i] = matrix[pivot * n + i] / root;
        for (size_t i = 0; i < n; i++)
            if (row[i] != 0)
                for (size_t j = 0; j < n; j++)
                    matrix[i * n + j] -= row[i] * row[j];
        for (size_t i = 0; i < n; i++)
            matrix[pivot * n + i] = matrix[i * n + pivot] = 0;
        if (!gospa_mlg_next_row(call, spectrum->rank))
            return 0;
    }
    return gospa_mlg_largest(matrix, n * n) <= GOSPA_MLG_INDEFINITE || gospa_mlg_indefinite(call);
}

GOSPA_PRIVATE int gospa_mlg_orthogonalise(gospa_call *call, const gospa_mlg_spectrum *spectrum) {
    gospa_vectors vectors = gospa_call_vectors(call);
    size_t stride = spectrum->stride;
    int turned = 1;
    for (int sweep = 0; turned && sweep < GOSPA_MLG_MOST_SWEEPS; sweep++) {
        turned = 0;
        for (int i = 0; i < spectrum->rank; i++) {
            for (int j = i + 1; j < spectrum->rank; j++)
                turned |= GOSPA_PICK(vectors, gospa_mlg_rotate,
                                     f64)(spectrum->rows + (size_t)i * stride,
                                          spectrum->rows + (size_t)j * stride, stride);
            if (!gospa_mlg_next_row(call, i))
                return 0;
        }
    }
    return 1;
}

/* The spectrum, in scratch memory, of a finite matrix that is stored whole and is destroyed. */
GOSPA_PRIVATE int gospa_mlg_eigenpairs(gospa_call *call, double *matrix, int order,
                                       gospa_mlg_spectrum *spectrum) {
    size_t n = (size_t)order;
    int *spare = GOSPA_SCRATCH(call, int, n / 2);
    spectrum->rank = 0;
    spectrum->scale = GOSPA_MAX(gospa_mlg_largest(matrix, n * n), DBL_MIN);
    spectrum->stride = gospa_round_up(n, GOSPA_MLG_BLOCK);
    spectrum->rows = GOSPA_SCRATCH(call, double, n * spectrum->stride);
    spectrum->values = GOSPA_SCRATCH(call, double, n);
    spectrum->rising = GOSPA_SCRATCH(call, int, n);
    if (!spectrum->rising)
        return 0;
    for (size_t i = 0; i < n * n; i++)
        matrix[i] /= spectrum->scale;
    if (!gospa_mlg_take_rows(call, matrix, n, spectrum) || !gospa_mlg_orthogonalise(call, spectrum))
        return 0;
    for (int i = 0; i < spectrum->rank; i++) {
        const double *row = spectrum->rows + (size_t)i * spectrum->stride;
        spectrum->values[i] = gospa_mlg_dot(row, row, order);
    }
    gospa_sort_indices(spectrum->rising, (size_t)spectrum->rank, spare, gospa_by_value,
                       spectrum->values);
    return 1;
}

#endif /* GOSPA_MLG_JACOBI_H */

/* ---- The caller's options and graphs, checked ---- */
#ifndef GOSPA_MLG_INPUT_H
#define GOSPA_MLG_INPUT_H

/* What the nodes of a collection carry: one of these, or the number of their attributes. */
#define GOSPA_MLG_UNDECIDED (-2) /* there has been no node yet */
#define GOSPA_MLG_DEGREES (-1)
#define GOSPA_MLG_LABELS 0

typedef struct gospa_mlg_graph {
    gospa_sparse adjacency;
    const int *labels;
    const double *attributes;
} gospa_mlg_graph;

GOSPA_API gospa_mlg_options gospa_mlg_defaults(void) {
    gospa_mlg_options options;
    memset(&options, 0, sizeof options);
    options.levels = 2;
    options.radius = 1;
    options.eta = 0.1;
    options.gamma = 0.1;
    options.samples = 100;
    options.dimensions = 20;
    return options;
}

GOSPA_PRIVATE int gospa_mlg_check_range(gospa_call *call, const char *name, int value, int least,
                                        int most) {
    if (value < least)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "%s must be at least %d", name, least);
    if (value > most)
        return gospa_fail(call, GOSPA_ERROR_LIMIT, "%s must be at most %d", name, most);
    return 1;
}

GOSPA_PRIVATE int gospa_mlg_check_positive(gospa_call *call, const char *name, double value) {
    if (!gospa_is_finite(value) || value <= 0)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "%s must be above 0, and finite", name);
    return 1;
}

GOSPA_PRIVATE int gospa_mlg_read_options(gospa_call *call, const gospa_mlg_options *given,
                                         gospa_mlg_options *options) {
    *options = given ? *given : gospa_mlg_defaults();
    return gospa_mlg_check_range(call, "levels", options->levels, 0, GOSPA_MLG_MAX_LEVELS) &&
           gospa_mlg_check_range(call, "radius", options->radius, options->levels > 0, INT_MAX) &&
           gospa_mlg_check_positive(call, "eta", options->eta) &&
           gospa_mlg_check_positive(call, "gamma", options->gamma);
}

GOSPA_PRIVATE const char *gospa_mlg_kind_name(int kind) {
    return kind == GOSPA_MLG_DEGREES  ? "nothing"
           : kind == GOSPA_MLG_LABELS ? "labels"
                                      : "attributes";
}

GOSPA_PRIVATE int gospa_mlg_check_kind(gospa_call *call, const gospa_graph *graph,
                                       const gospa_mlg_options *options, int *kind) {
    int own = graph->labels       ? GOSPA_MLG_LABELS
              : graph->attributes ? graph->attribute_count
                                  : GOSPA_MLG_DEGREES;
    if (graph->node_count == 0)
        return 1;
    if (*kind == GOSPA_MLG_UNDECIDED)
        *kind = own;
    if (own > 0 && options->label_kernel)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT,
                          "a label_kernel needs labels, and the graph has attributes");
    if (own != *kind && own > 0 && *kind > 0)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT,
                          "the graph's nodes have %d attributes, and those of the others have %d",
                          own, *kind);
    if (own != *kind)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT,
                          "the graph's nodes carry %s, and those of the others carry %s",
                          gospa_mlg_kind_name(own), gospa_mlg_kind_name(*kind));
    return 1;
}

GOSPA_PRIVATE const int *gospa_mlg_degrees(gospa_call *call, const gospa_sparse *adjacency) {
    int *degrees = GOSPA_SCRATCH(call, int, adjacency->order);
    for (int node = 0; degrees && node < adjacency->order; node++)
        for (int at = adjacency->start[node]; at < adjacency->start[node + 1]; at++)
            degrees[node] += adjacency->column[at] != node;
    return degrees;
}

GOSPA_PRIVATE int gospa_mlg_read_graph(gospa_call *call, const gospa_graph *given, int most_nodes,
                                       gospa_mlg_graph *graph) {
    const gospa_sparse *adjacency = &graph->adjacency;
    if (!gospa_read_graph(call, &call->scratch, given, most_nodes, &graph->adjacency))
        return 0;
    if (given->directed)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT,
                          "the graph is directed, and a Laplacian kernel needs undirected ones");
    for (int at = 0; at < adjacency->start[adjacency->order]; at++)
        if (adjacency->value[at] < 0)
            return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "the graph has a negative weight");
    graph->labels = given->labels;
    graph->attributes = given->attributes;
    if (!given->labels && !given->attributes)
        graph->labels = gospa_mlg_degrees(call, adjacency);
    return !gospa_failed(call);
}

/* The graphs in scratch memory, or null. They must be of `kind`, or else they decide it. */
GOSPA_PRIVATE gospa_mlg_graph *gospa_mlg_read_graphs(gospa_call *call, const gospa_graph *given,
                                                     size_t count, int most_nodes,
                                                     const gospa_mlg_options *options, int *kind) {
    gospa_mlg_graph *graphs;
    if (count > 0 && !given)
        gospa_fail(call, GOSPA_ERROR_ARGUMENT, "the graphs are null");
    graphs = GOSPA_SCRATCH(call, gospa_mlg_graph, count);
    for (size_t i = 0; given && graphs && i < count; i++)
        if (!gospa_mlg_read_graph(call, &given[i], most_nodes, &graphs[i]) ||
            !gospa_mlg_check_kind(call, &given[i], options, kind)) {
            gospa_blame(call, i);
            return NULL;
        }
    return graphs;
}

/* The caller's kernel between two labels, always asked in one order so that it is symmetric. */
GOSPA_PRIVATE double gospa_mlg_label_kernel(gospa_call *call, const gospa_mlg_options *options,
                                            int x, int y) {
    double value = options->label_kernel(options->user, GOSPA_MIN(x, y), GOSPA_MAX(x, y));
    if (gospa_is_finite(value))
        return value;
    return gospa_fail(call, GOSPA_ERROR_ARGUMENT,
                      "the label_kernel is NaN or infinite between labels %d and %d", x, y);
}

#endif /* GOSPA_MLG_INPUT_H */

/* ---- A part of a graph: the neighbourhood of a node, or all of it ----

A part's key is a 64-bit hash of all that decides its matrix S: its nodes' keys, in order, and its
edges. Parts with one key give the same bits, so one is evaluated for all. A neighbourhood is put in
an order that hardly depends on how the graph is numbered, so that most equal ones share a key. */
#ifndef GOSPA_MLG_PART_H
#define GOSPA_MLG_PART_H

#define GOSPA_MLG_OUTSIDE (-1)

typedef struct gospa_mlg_part {
    const gospa_mlg_graph *graph;
    const uint64_t *keys; /* of the graph's nodes, from the level below */
    int first_node;       /* of the graph, in its collection */
    int weighted;         /* by hops */
    int count;
    int entries; /* in the Laplacian's triangle */

    int *node;           /* by place in the part */
    int *first, *offset; /* likewise: the triangle's shape */
    int *place;          /* by node of the graph; GOSPA_MLG_OUTSIDE for the others */
    int *hops;           /* likewise, from the centre */
    uint64_t *colour;    /* likewise, to sort by */
} gospa_mlg_part;

GOSPA_PRIVATE int gospa_mlg_new_part(gospa_call *call, int most_nodes, gospa_mlg_part *part) {
    size_t n = (size_t)most_nodes;
    part->colour = GOSPA_SCRATCH(call, uint64_t, n);
    part->node = GOSPA_SCRATCH(call, int, 5 * n);
    if (!part->node)
        return 0;
    part->first = part->node + n;
    part->offset = part->first + n;
    part->place = part->offset + n;
    part->hops = part->place + n;
    for (size_t i = 0; i < n; i++)
        part->place[i] = GOSPA_MLG_OUTSIDE;
    return 1;
}

GOSPA_INLINE uint64_t gospa_mlg_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

GOSPA_INLINE void gospa_mlg_add_node(gospa_mlg_part *part, int node, int hops) {
    part->place[node] = part->count;
    part->hops[node] = hops;
    part->node[part->count++] = node;
}

/* Adds the nodes within `reach` hops of the centre, breadth first. */
GOSPA_PRIVATE void gospa_mlg_spread(gospa_mlg_part *part, int centre, int reach) {
    const gospa_sparse *adjacency = &part->graph->adjacency;
    int next = part->count;
    gospa_mlg_add_node(part, centre, 0);
    for (; next < part->count && part->hops[part->node[next]] < reach; next++) {
        int node = part->node[next];
        for (int at = adjacency->start[node]; at < adjacency->start[node + 1]; at++)
            if (part->place[adjacency->column[at]] == GOSPA_MLG_OUTSIDE)
                gospa_mlg_add_node(part, adjacency->column[at], part->hops[node] + 1);
    }
}

GOSPA_INLINE uint64_t gospa_mlg_node_key(const gospa_mlg_part *part, int node) {
    return part->weighted ? gospa_hash(part->keys[node], (uint64_t)part->hops[node])
                          : part->keys[node];
}

GOSPA_PRIVATE int gospa_mlg_by_colour(const void *data, int a, int b) {
    const uint64_t *colour = (const uint64_t *)data;
    return GOSPA_COMPARE(colour[a], colour[b]);
}

/* Sorts by degree, since hubs that come last fill in nothing, and then by one round of colour
   refinement. */
GOSPA_PRIVATE void gospa_mlg_sort_nodes(gospa_mlg_part *part) {
    const gospa_sparse *adjacency = &part->graph->adjacency;
    for (int i = 0; i < part->count; i++) {
        int node = part->node[i];
        uint64_t around = 0, degree = 0;
        for (int at = adjacency->start[node]; at < adjacency->start[node + 1]; at++) {
            int other = adjacency->column[at];
            uint64_t inside = part->place[other] != GOSPA_MLG_OUTSIDE && other != node;
            around += inside * (part->keys[other] ^ gospa_mlg_bits(adjacency->value[at]));
            degree += inside;
        }
        part->colour[node] =
            degree << 48 | gospa_hash(gospa_mlg_node_key(part, node), around) >> 16;
    }
    gospa_sort(part->node, (size_t)part->count, part->first, gospa_mlg_by_colour, part->colour);
}

/* Fixes the nodes' places and the shape of the triangle, and returns the key. */
GOSPA_PRIVATE uint64_t gospa_mlg_settle(gospa_mlg_part *part) {
    const gospa_sparse *adjacency = &part->graph->adjacency;
    uint64_t key = 0;
    for (int i = 0; i < part->count; i++)
        part->place[part->node[i]] = i;
    part->entries = 0;
    for (int i = 0; i < part->count; i++) {
        int node = part->node[i], first = i;
        uint64_t edges = 0;
        for (int at = adjacency->start[node]; at < adjacency->start[node + 1]; at++) {
            int j = part->place[adjacency->column[at]];
            if (j == GOSPA_MLG_OUTSIDE || j >= i)
                continue;
            edges += gospa_hash((uint64_t)j, gospa_mlg_bits(adjacency->value[at]));
            first = GOSPA_MIN(first, j);
        }
        key = gospa_hash(key, gospa_hash(gospa_mlg_node_key(part, node), edges));
        part->first[i] = first;
        part->offset[i] = part->entries - first;
        part->entries += i + 1 - first;
    }
    return key;
}

GOSPA_PRIVATE void gospa_mlg_empty(gospa_mlg_part *part) {
    while (part->count > 0)
        part->place[part->node[--part->count]] = GOSPA_MLG_OUTSIDE;
}

GOSPA_PRIVATE uint64_t gospa_mlg_take_neighbourhood(gospa_mlg_part *part, int centre, int reach) {
    gospa_mlg_empty(part);
    gospa_mlg_spread(part, centre, reach);
    gospa_mlg_sort_nodes(part);
    return gospa_mlg_settle(part);
}

/* In reverse breadth-first order, which keeps the triangle of a large sparse graph narrow. */
GOSPA_PRIVATE uint64_t gospa_mlg_take_graph(gospa_mlg_part *part) {
    gospa_mlg_empty(part);
    for (int node = 0; node < part->graph->adjacency.order; node++)
        if (part->place[node] == GOSPA_MLG_OUTSIDE)
            gospa_mlg_spread(part, node, INT_MAX);
    for (int i = 0, j = part->count - 1; i < j; i++, j--) {
        int node = part->node[i];
        part->node[i] = part->node[j];
        part->node[j] = node;
    }
    return gospa_mlg_settle(part);
}

/* L + eta I. Degrees are summed by place, so that their bits do not depend on the numbering. */
GOSPA_PRIVATE void gospa_mlg_laplacian(const gospa_mlg_part *part, double eta,
                                       const gospa_mlg_triangle *matrix) {
    const gospa_sparse *adjacency = &part->graph->adjacency;
    memset(matrix->value, 0, (size_t)part->entries * sizeof *matrix->value);
    for (int i = 0; i < part->count; i++) {
        double *row = gospa_mlg_row(matrix, i), degree = eta;
        int node = part->node[i];
        for (int at = adjacency->start[node]; at < adjacency->start[node + 1]; at++) {
            int j = part->place[adjacency->column[at]];
            if (j != GOSPA_MLG_OUTSIDE && j < i)
                row[j] = -adjacency->value[at];
        }
        for (int j = part->first[i]; j < i; j++) {
            degree -= row[j];
            gospa_mlg_row(matrix, j)[j] -= row[j];
        }
        row[i] = degree;
    }
}

/* Gives U' (L + eta I)^-1 U, packed. U has a row for each place, and is destroyed; `work` has room
   for the part's entries. */
GOSPA_PRIVATE int gospa_mlg_covariance(gospa_call *call, const gospa_mlg_part *part, double eta,
                                       double *u, int width, double *work, double *covariance) {
    gospa_mlg_triangle laplacian = {part->count, work, part->first, part->offset};
    for (int i = 0; part->weighted && i < part->count; i++)
        for (int a = 0; a < width; a++)
            u[(size_t)i * (size_t)width + (size_t)a] /= 1 + part->hops[part->node[i]];
    gospa_mlg_laplacian(part, eta, &laplacian);
    return gospa_mlg_factorise(call, &laplacian) &&
           gospa_mlg_inverse_form(call, &laplacian, u, width, covariance);
}

/* Where a value is in a list, or `count`. */
GOSPA_INLINE int gospa_mlg_find(const int *list, int count, int value) {
    int at = 0;
    while (at < count && list[at] != value)
        at++;
    return at;
}

/* Where a value is in a list, to whose end it is added if it is new. */
GOSPA_INLINE int gospa_mlg_find_or_add(int *list, int *count, int value) {
    int at = gospa_mlg_find(list, *count, value);
    if (at == *count)
        list[(*count)++] = value;
    return at;
}

#endif /* GOSPA_MLG_PART_H */

/* ---- The climb through the levels of a collection, with equal parts sorted into classes ----

At depth 0 the items are the bare nodes, at depths 1 to `levels` their neighbourhoods, and last the
whole graphs. The exact and the sampled kernel climb alike, and differ in what they keep of a class.
*/
#ifndef GOSPA_MLG_LEVELS_H
#define GOSPA_MLG_LEVELS_H

#define GOSPA_MLG_SURVEY_BATCH 128 /* items in a task */

typedef struct gospa_mlg_level {
    gospa_arena arena;
    int item_count, class_count;
    uint64_t *key; /* by item */
    int *size;     /* by item: its nodes */
    int *class_of; /* by item */
    int *example;  /* by class: its first item */
    int most_nodes, most_entries;

    /* A row for each class: its features, or its exact kernel with every class. */
    double *rows;
    int width;
} gospa_mlg_level;

typedef struct gospa_mlg_surveyor {
    gospa_mlg_part part;
    int most_entries;
    char apart[GOSPA_ALIGNMENT]; /* so that two threads share no cache line */
} gospa_mlg_surveyor;

typedef struct gospa_mlg_climb {
    gospa_call *call;
    const gospa_mlg_options *options;
    int kind;

    const gospa_mlg_graph *graphs;
    int graph_count, node_count;
    int *first_node; /* by graph */
    int *graph_of;   /* by node */

    int depth;
    gospa_mlg_level level, below;
    int workers;
    gospa_mlg_surveyor *surveyors;
} gospa_mlg_climb;

GOSPA_INLINE int gospa_mlg_at_top(const gospa_mlg_climb *climb) {
    return climb->depth > climb->options->levels;
}

GOSPA_INLINE size_t gospa_mlg_batches(int count, int batch) {
    return (size_t)((count + batch - 1) / batch);
}

GOSPA_INLINE int gospa_mlg_label(const gospa_mlg_climb *climb, int node) {
    int graph = climb->graph_of[node];
    return climb->graphs[graph].labels[node - climb->first_node[graph]];
}

GOSPA_INLINE const double *gospa_mlg_attributes(const gospa_mlg_climb *climb, int node) {
    int graph = climb->graph_of[node];
    return climb->graphs[graph].attributes +
           (size_t)(node - climb->first_node[graph]) * (size_t)climb->kind;
}

/* The class, at the level below, of the node at a place in a part. */
GOSPA_INLINE int gospa_mlg_class_below(const gospa_mlg_climb *climb, const gospa_mlg_part *part,
                                       int place) {
    return climb->below.class_of[part->first_node + part->node[place]];
}

/* Makes a worker's part that of an item above depth 0, and returns its key. */
GOSPA_PRIVATE uint64_t gospa_mlg_take(const gospa_mlg_climb *climb, int item,
                                      gospa_mlg_part *part) {
    const gospa_mlg_options *options = climb->options;
    int whole = gospa_mlg_at_top(climb), graph = whole ? item : climb->graph_of[item];
    int radius = GOSPA_MIN(options->radius, GOSPA_MLG_MAX_NODES);
    part->graph = &climb->graphs[graph];
    part->first_node = climb->first_node[graph];
    part->keys = climb->below.key + part->first_node;
    part->weighted = options->hop_weighting && !whole;
    if (whole)
        return gospa_mlg_take_graph(part);
    return gospa_mlg_take_neighbourhood(part, item - part->first_node,
                                        options->doubling ? radius << (climb->depth - 1)
                                                          : radius * climb->depth);
}

GOSPA_PRIVATE uint64_t gospa_mlg_bare_key(const gospa_mlg_climb *climb, int node) {
    uint64_t key = 0;
    if (climb->kind <= 0)
        return gospa_hash(key, (uint32_t)gospa_mlg_label(climb, node));
    for (int a = 0; a < climb->kind; a++)
        key = gospa_hash(key, gospa_mlg_bits(gospa_mlg_attributes(climb, node)[a]));
    return key;
}

GOSPA_PRIVATE void gospa_mlg_survey_batch(void *data, size_t batch, int worker) {
    const gospa_mlg_climb *climb = (const gospa_mlg_climb *)data;
    const gospa_mlg_level *level = &climb->level;
    gospa_mlg_surveyor *surveyor = &climb->surveyors[worker];
    int first = (int)batch * GOSPA_MLG_SURVEY_BATCH;
    int end = GOSPA_MIN(first + GOSPA_MLG_SURVEY_BATCH, level->item_count);
    for (int item = first; item < end; item++) {
        level->key[item] = climb->depth == 0 ? gospa_mlg_bare_key(climb, item)
                                             : gospa_mlg_take(climb, item, &surveyor->part);
        level->size[item] = surveyor->part.count;
        surveyor->most_entries = GOSPA_MAX(surveyor->most_entries, surveyor->part.entries);
    }
    gospa_advance(climb->call, 0);
}

/* Numbers the distinct keys in order of their first items. */
GOSPA_PRIVATE int gospa_mlg_classify(gospa_call *call, gospa_mlg_level *level) {
    gospa_block *mark = call->scratch.newest;
    size_t capacity = 1;
    int *table; /* 1 + a class, or 0 */
    while (capacity < 2 * (size_t)level->item_count)
        capacity *= 2;
    table = GOSPA_SCRATCH(call, int, capacity);
    if (!table)
        return 0;
    for (int item = 0; item < level->item_count; item++) {
        size_t at = (size_t)level->key[item] & (capacity - 1);
        while (table[at] && level->key[level->example[table[at] - 1]] != level->key[item])
            at = (at + 1) & (capacity - 1);
        if (!table[at]) {
            level->example[level->class_count] = item;
            table[at] = ++level->class_count;
        }
        level->class_of[item] = table[at] - 1;
        level->most_nodes = GOSPA_MAX(level->most_nodes, level->size[item]);
    }
    gospa_rewind(call, &call->scratch, mark);
    return 1;
}

/* Goes up a level, and finds its classes. */
GOSPA_PRIVATE int gospa_mlg_step_up(gospa_mlg_climb *climb) {
    gospa_call *call = climb->call;
    gospa_mlg_level *level = &climb->level;
    gospa_rewind(call, &climb->below.arena, NULL);
    climb->below = *level;
    memset(level, 0, sizeof *level);
    climb->depth++;
    level->item_count = gospa_mlg_at_top(climb) ? climb->graph_count : climb->node_count;
    level->key = GOSPA_NEW(call, &level->arena, uint64_t, level->item_count);
    level->size = GOSPA_NEW(call, &level->arena, int, level->item_count);
    level->class_of = GOSPA_NEW(call, &level->arena, int, level->item_count);
    level->example = GOSPA_NEW(call, &level->arena, int, level->item_count);
    if (!level->example ||
        !gospa_parallel(call, gospa_mlg_batches(level->item_count, GOSPA_MLG_SURVEY_BATCH),
                        gospa_mlg_survey_batch, climb))
        return 0;
    for (int worker = 0; worker < climb->workers; worker++) {
        level->most_entries = GOSPA_MAX(level->most_entries, climb->surveyors[worker].most_entries);
        climb->surveyors[worker].most_entries = 0;
    }
    return gospa_mlg_classify(call, level);
}

GOSPA_PRIVATE int gospa_mlg_new_rows(gospa_mlg_climb *climb, int width) {
    gospa_mlg_level *level = &climb->level;
    level->width = width;
    level->rows = GOSPA_NEW(climb->call, &level->arena, double,
                            gospa_product((size_t)level->class_count, (size_t)width));
    return level->rows != NULL;
}

GOSPA_INLINE double *gospa_mlg_class_row(const gospa_mlg_level *level, int class_index) {
    return level->rows + (size_t)class_index * (size_t)level->width;
}

/* Stands below depth 0. Whatever the result, gospa_mlg_end_climb must follow. */
GOSPA_PRIVATE int gospa_mlg_begin_climb(gospa_call *call, const gospa_mlg_graph *graphs,
                                        size_t count, int kind, const gospa_mlg_options *options,
                                        gospa_mlg_climb *climb) {
    int most_nodes = 0;
    memset(climb, 0, sizeof *climb);
    climb->call = call;
    climb->options = options;
    climb->kind = kind;
    climb->graphs = graphs;
    climb->depth = -1;
    for (size_t i = 0; i < count; i++) {
        climb->graph_count++;
        climb->node_count += graphs[i].adjacency.order;
        most_nodes = GOSPA_MAX(most_nodes, graphs[i].adjacency.order);
        if (climb->graph_count + climb->node_count > INT_MAX / 4)
            return gospa_fail(call, GOSPA_ERROR_LIMIT, "the graphs have more than %d nodes in all",
                              INT_MAX / 4);
    }
    climb->workers = gospa_workers(call, (size_t)GOSPA_MAX(climb->graph_count, climb->node_count));
    climb->first_node = GOSPA_SCRATCH(call, int, count);
    climb->graph_of = GOSPA_SCRATCH(call, int, climb->node_count);
    climb->surveyors = GOSPA_SCRATCH(call, gospa_mlg_surveyor, climb->workers);
    if (!climb->surveyors)
        return 0;
    for (int graph = 0, node = 0; graph < climb->graph_count; graph++) {
        climb->first_node[graph] = node;
        for (int i = 0; i < graphs[graph].adjacency.order; i++)
            climb->graph_of[node++] = graph;
    }
    for (int worker = 0; worker < climb->workers; worker++)
        if (!gospa_mlg_new_part(call, most_nodes, &climb->surveyors[worker].part))
            return 0;
    return 1;
}

GOSPA_PRIVATE int gospa_mlg_end_climb(gospa_mlg_climb *climb) {
    gospa_rewind(climb->call, &climb->level.arena, NULL);
    gospa_rewind(climb->call, &climb->below.arena, NULL);
    return !gospa_failed(climb->call);
}

#endif /* GOSPA_MLG_LEVELS_H */

/* ---- The exact kernel ----

The paper takes features from the eigenvectors of the node kernel K, but Sylvester's determinant
identity removes them. Let Z mark each node of a part with its class, G = Z' (L + eta I)^-1 Z, and
H = 2 gamma G^-1. With K between the classes of two parts,

    FLG = (|H_X| |H_X + 2 K_XX| |H_Y| |H_Y + 2 K_YY|)^(1/4) / |diag(H_X, H_Y) + K|^(1/2)

So a pair costs one Cholesky factorisation, and no eigenvalue has to be judged to be zero. */
#ifndef GOSPA_MLG_EXACT_H
#define GOSPA_MLG_EXACT_H

/* Graphs climb together, to share their classes, until they have this many nodes on a side. */
#define GOSPA_MLG_TILE_NODES 512

typedef struct gospa_mlg_summand {
    int count;
    int *classes;      /* of the level below */
    double *precision; /* H, packed */
    double log_norm;   /* log (|H| |H + 2 K|) / 4 */
} gospa_mlg_summand;

typedef struct gospa_mlg_exact_job {
    const gospa_mlg_climb *climb;
    gospa_mlg_summand *summands; /* by class */
    double *work;
    size_t work_size; /* for each worker */
} gospa_mlg_exact_job;

/* Rows `at` onward of a packed matrix: H + weight K on the diagonal block, K with `left` before. */
GOSPA_PRIVATE void gospa_mlg_fill_rows(const gospa_mlg_level *below, const gospa_mlg_summand *left,
                                       const gospa_mlg_summand *summand, double weight,
                                       double *matrix) {
    int at = left ? left->count : 0;
    const double *precision = summand->precision;
    matrix += gospa_mlg_packed_size(at);
    for (int i = 0; i < summand->count; i++) {
        const double *kernel = gospa_mlg_class_row(below, summand->classes[i]);
        for (int j = 0; j < at; j++)
            *matrix++ = kernel[left->classes[j]];
        for (int j = 0; j <= i; j++)
            *matrix++ = *precision++ + weight * kernel[summand->classes[j]];
    }
}

GOSPA_PRIVATE void gospa_mlg_prepare_summand(void *data, size_t index, int worker) {
    const gospa_mlg_exact_job *job = (const gospa_mlg_exact_job *)data;
    const gospa_mlg_climb *climb = job->climb;
    gospa_call *call = climb->call;
    gospa_mlg_part *part = &climb->surveyors[worker].part;
    gospa_mlg_summand *summand = &job->summands[index];
    size_t most = (size_t)climb->level.most_nodes, width;
    double *u = job->work + (size_t)worker * job->work_size, *laplacian = u + most * most;
    gospa_mlg_triangle matrix;
    gospa_mlg_take(climb, climb->level.example[index], part);
    for (int i = 0; i < part->count; i++)
        gospa_mlg_find_or_add(summand->classes, &summand->count,
                              gospa_mlg_class_below(climb, part, i));
    matrix = gospa_mlg_packed(laplacian + climb->level.most_entries, summand->count);
    width = (size_t)summand->count;
    for (int i = 0; i < part->count; i++)
        for (size_t a = 0; a < width; a++)
            u[(size_t)i * width + a] = summand->classes[a] == gospa_mlg_class_below(climb, part, i);
    if (!gospa_mlg_covariance(call, part, climb->options->eta, u, matrix.order, laplacian,
                              matrix.value) ||
        !gospa_mlg_factorise(call, &matrix))
        return;
    summand->log_norm =
        matrix.order * log(2 * climb->options->gamma) - gospa_mlg_log_determinant(&matrix);
    for (size_t i = 0; i < width * width; i++)
        u[i] = i % (width + 1) == 0 ? sqrt(2 * climb->options->gamma) : 0;
    gospa_mlg_inverse_form(call, &matrix, u, matrix.order, summand->precision);
    gospa_mlg_fill_rows(&climb->below, NULL, summand, 2, matrix.value);
    if (gospa_advance(call, 0) && gospa_mlg_factorise(call, &matrix))
        summand->log_norm = (summand->log_norm + gospa_mlg_log_determinant(&matrix)) / 4;
}

/* A class against those with a smaller key, an order that no other graph in the call can change. */
GOSPA_PRIVATE void gospa_mlg_exact_row(void *data, size_t index, int worker) {
    const gospa_mlg_exact_job *job = (const gospa_mlg_exact_job *)data;
    const gospa_mlg_climb *climb = job->climb;
    const gospa_mlg_level *level = &climb->level;
    const gospa_mlg_summand *x = &job->summands[index];
    double *work = job->work + (size_t)worker * job->work_size;
    double *row = gospa_mlg_class_row(level, (int)index);
    row[index] = 1;
    for (int other = 0; other < level->class_count; other++) {
        const gospa_mlg_summand *y = &job->summands[other];
        gospa_mlg_triangle joint = gospa_mlg_packed(work, x->count + y->count);
        double log_value;
        if (level->key[level->example[other]] >= level->key[level->example[index]])
            continue;
        gospa_mlg_fill_rows(&climb->below, NULL, x, 1, work);
        gospa_mlg_fill_rows(&climb->below, x, y, 1, work);
        if (!gospa_mlg_factorise(climb->call, &joint))
            return;
        log_value = x->log_norm + y->log_norm - gospa_mlg_log_determinant(&joint) / 2;
        row[other] = gospa_mlg_class_row(level, other)[index] = exp(GOSPA_MIN(log_value, 0));
    }
    gospa_advance(climb->call, 0);
}

GOSPA_PRIVATE gospa_mlg_summand *gospa_mlg_new_summands(gospa_call *call,
                                                        const gospa_mlg_level *level) {
    gospa_mlg_summand *summands = GOSPA_SCRATCH(call, gospa_mlg_summand, level->class_count);
    size_t nodes = 0, entries = 0;
    int *classes;
    double *precision;
    for (int c = 0; c < level->class_count; c++) {
        nodes += (size_t)level->size[level->example[c]];
        entries = GOSPA_MIN(entries, SIZE_MAX / 2) +
                  gospa_mlg_packed_size(level->size[level->example[c]]);
    }
    classes = GOSPA_SCRATCH(call, int, nodes);
    precision = GOSPA_SCRATCH(call, double, entries);
    if (!precision)
        return NULL;
    for (int c = 0; c < level->class_count; c++) {
        summands[c].classes = classes;
        summands[c].precision = precision;
        classes += level->size[level->example[c]];
        precision += gospa_mlg_packed_size(level->size[level->example[c]]);
    }
    return summands;
}

GOSPA_PRIVATE int gospa_mlg_exact_level(gospa_mlg_climb *climb) {
    gospa_call *call = climb->call;
    gospa_block *mark = call->scratch.newest;
    size_t classes = (size_t)climb->level.class_count;
    gospa_mlg_exact_job job;
    job.climb = climb;
    job.summands = gospa_mlg_new_summands(call, &climb->level);
    /* The joint triangle of two parts, which also holds one part's U, Laplacian and G. */
    job.work_size =
        gospa_round_up(gospa_mlg_packed_size(2 * climb->level.most_nodes), GOSPA_MLG_BLOCK);
    job.work = GOSPA_SCRATCH(call, double,
                             gospa_product(job.work_size, (size_t)gospa_workers(call, classes)));
    if (!job.work || !gospa_parallel(call, classes, gospa_mlg_prepare_summand, &job) ||
        !gospa_parallel(call, classes, gospa_mlg_exact_row, &job))
        return 0;
    gospa_rewind(call, &call->scratch, mark);
    return gospa_advance(call, 1);
}

GOSPA_PRIVATE double gospa_mlg_base_kernel(const gospa_mlg_climb *climb, int x, int y) {
    if (climb->kind > 0)
        return gospa_mlg_dot(gospa_mlg_attributes(climb, x), gospa_mlg_attributes(climb, y),
                             climb->kind);
    if (!climb->options->label_kernel)
        return x == y;
    return gospa_mlg_label_kernel(climb->call, climb->options, gospa_mlg_label(climb, x),
                                  gospa_mlg_label(climb, y));
}

/* The check of each 2 x 2 minor catches a distance that is given for a kernel. */
GOSPA_PRIVATE int gospa_mlg_exact_base(const gospa_mlg_climb *climb) {
    const gospa_mlg_level *level = &climb->level;
    for (int i = 0; i < level->class_count && gospa_mlg_next_row(climb->call, i); i++) {
        double *row = gospa_mlg_class_row(level, i);
        for (int j = i; j >= 0; j--) {
            double *other = gospa_mlg_class_row(level, j);
            row[j] = other[i] = gospa_mlg_base_kernel(climb, level->example[i], level->example[j]);
            if (row[i] < 0 || row[j] * row[j] > row[i] * other[j] * (1 + GOSPA_MLG_INDEFINITE))
                return gospa_mlg_indefinite(climb->call);
        }
    }
    return !gospa_failed(climb->call);
}

/* A run of graphs from one side of the matrix. */
typedef struct gospa_mlg_tile {
    const gospa_mlg_graph *graphs;
    size_t count; /* of the side */
    size_t first, end;
} gospa_mlg_tile;

GOSPA_PRIVATE int gospa_mlg_next_tile(gospa_mlg_tile *tile) {
    tile->first = tile->end;
    for (int nodes = 0; tile->end < tile->count && nodes < GOSPA_MLG_TILE_NODES; tile->end++)
        nodes += GOSPA_MAX(tile->graphs[tile->end].adjacency.order, 1);
    return tile->first < tile->end;
}

GOSPA_PRIVATE size_t gospa_mlg_count_tiles(gospa_mlg_tile tile) {
    size_t count = 0;
    while (gospa_mlg_next_tile(&tile))
        count++;
    return count;
}

GOSPA_PRIVATE int gospa_mlg_exact_tile(gospa_call *call, const gospa_mlg_tile *rows,
                                       const gospa_mlg_tile *columns, int kind,
                                       const gospa_mlg_options *options, double *values) {
    gospa_block *mark = call->scratch.newest;
    size_t height = rows->end - rows->first, width = columns->end - columns->first;
    gospa_mlg_graph *both = GOSPA_SCRATCH(call, gospa_mlg_graph, height + width);
    gospa_mlg_climb climb;
    int going;
    if (!both)
        return 0;
    memcpy(both, rows->graphs + rows->first, height * sizeof *both);
    memcpy(both + height, columns->graphs + columns->first, width * sizeof *both);
    going = gospa_mlg_begin_climb(call, both, height + width, kind, options, &climb);
    while (going && !gospa_mlg_at_top(&climb))
        going = gospa_mlg_step_up(&climb) && gospa_mlg_new_rows(&climb, climb.level.class_count) &&
                (climb.depth == 0 ? gospa_mlg_exact_base(&climb) : gospa_mlg_exact_level(&climb));
    for (size_t i = 0; going && i < height; i++)
        for (size_t j = 0; j < width; j++) {
            size_t row = rows->first + i, column = columns->first + j;
            const int *class_of = climb.level.class_of;
            double value = gospa_mlg_class_row(&climb.level, class_of[i])[class_of[height + j]];
            values[row * columns->count + column] = value;
            if (rows->graphs == columns->graphs)
                values[column * columns->count + row] = value;
        }
    gospa_rewind(call, &call->scratch, mark);
    return gospa_mlg_end_climb(&climb);
}

GOSPA_PRIVATE void gospa_mlg_exact_tiles(gospa_call *call, gospa_mlg_tile rows,
                                         gospa_mlg_tile columns, int kind,
                                         const gospa_mlg_options *options, double *values) {
    int symmetric = rows.graphs == columns.graphs;
    size_t down = gospa_mlg_count_tiles(rows), across = gospa_mlg_count_tiles(columns);
    size_t tiles = symmetric ? gospa_product(down, down + 1) / 2 : gospa_product(down, across);
    gospa_stage(call, "comparing graphs", gospa_product(tiles, (size_t)options->levels + 1));
    while (gospa_mlg_next_tile(&rows)) {
        columns.end = symmetric ? rows.first : 0;
        while (gospa_mlg_next_tile(&columns))
            if (!gospa_mlg_exact_tile(call, &rows, &columns, kind, options, values))
                return;
    }
}

GOSPA_API gospa_status gospa_mlg_exact_matrix(const gospa_context *context, const gospa_graph *rows,
                                              size_t row_count, const gospa_graph *columns,
                                              size_t column_count, const gospa_mlg_options *options,
                                              double *values, gospa_error *error) {
    gospa_call call;
    gospa_mlg_options checked;
    gospa_mlg_tile down = {NULL, row_count, 0, 0}, across = {NULL, column_count, 0, 0};
    int kind = GOSPA_MLG_UNDECIDED;
    gospa_begin(&call, context, error);
    if (!gospa_mlg_read_options(&call, options, &checked))
        return gospa_end(&call);
    down.graphs =
        gospa_mlg_read_graphs(&call, rows, row_count, GOSPA_MLG_MAX_EXACT_NODES, &checked, &kind);
    if (!columns || !down.graphs)
        across = down;
    else if ((across.graphs = gospa_mlg_read_graphs(&call, columns, column_count,
                                                    GOSPA_MLG_MAX_EXACT_NODES, &checked, &kind)) ==
                 NULL &&
             call.error.item)
        call.error.item += row_count;
    if (!across.graphs || down.count == 0 || across.count == 0)
        return gospa_end(&call);
    if (values)
        gospa_mlg_exact_tiles(&call, down, across, kind, &checked, values);
    else
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "the array for the values is null");
    return gospa_end(&call);
}

GOSPA_API gospa_status gospa_mlg_exact(const gospa_context *context, const gospa_graph *x,
                                       const gospa_graph *y, const gospa_mlg_options *options,
                                       double *value, gospa_error *error) {
    /* To the matrix, a null y would mean x again. */
    return gospa_mlg_exact_matrix(context, y ? x : NULL, 1, y, 1, options, value, error);
}

#endif /* GOSPA_MLG_EXACT_H */

/* ---- Embeddings, and FLG between many of them at once ----

An embedding is a row of doubles: S, packed; the roots sqrt(2 p_j) of its pivots; and a factor of
FLG^2 that is 1 unless the part has labels that the anchors lack. Anchors are the embeddings that a
fit keeps, interleaved in blocks so that a vector holds the same entry of several. */
#ifndef GOSPA_MLG_ANCHORS_H
#define GOSPA_MLG_ANCHORS_H

#define GOSPA_MLG_BATCH 16 /* embeddings that meet each block while it is in the cache */

typedef struct gospa_mlg_anchors {
    int count;
    int width; /* the order of S */
    double *blocks;
} gospa_mlg_anchors;

GOSPA_INLINE size_t gospa_mlg_embedding_size(int width) {
    return gospa_mlg_packed_size(width) + (size_t)width + 1;
}

/* The doubles that gospa_mlg_compare works in. */
GOSPA_INLINE size_t gospa_mlg_compare_size(int width) {
    return (gospa_mlg_packed_size(width) + 2 * (size_t)width) * GOSPA_MLG_BLOCK;
}

GOSPA_PRIVATE int gospa_mlg_new_anchors(gospa_call *call, gospa_arena *arena, int count, int width,
                                        gospa_mlg_anchors *anchors) {
    anchors->count = count;
    anchors->width = width;
    anchors->blocks = GOSPA_NEW(call, arena, double,
                                gospa_product(gospa_round_up((size_t)count, GOSPA_MLG_BLOCK),
                                              gospa_mlg_embedding_size(width)));
    return anchors->blocks != NULL;
}

GOSPA_INLINE double *gospa_mlg_anchor_entry(const gospa_mlg_anchors *anchors, int index,
                                            size_t entry) {
    size_t lane = (size_t)index % GOSPA_MLG_BLOCK;
    return anchors->blocks + ((size_t)index - lane) * gospa_mlg_embedding_size(anchors->width) +
           entry * GOSPA_MLG_BLOCK + lane;
}

/* FLG between `count` embeddings and the first `columns` anchors, into rows as long as all are. */
GOSPA_PRIVATE int gospa_mlg_compare(gospa_call *call, const gospa_mlg_anchors *anchors, int columns,
                                    const double *embeddings, int count, double *work,
                                    double *values) {
    gospa_vectors vectors = gospa_call_vectors(call);
    size_t size = gospa_mlg_embedding_size(anchors->width);
    double squares[GOSPA_MLG_BLOCK];
    for (int first = 0; first < columns; first += GOSPA_MLG_BLOCK) {
        const double *block = gospa_mlg_anchor_entry(anchors, first, 0);
        int lanes = GOSPA_MIN(GOSPA_MLG_BLOCK, columns - first);
        for (size_t i = 0; i < (size_t)count; i++) {
            double *row = values + i * (size_t)anchors->count + first;
            GOSPA_PICK(vectors, gospa_mlg_compare_block, f64)
            (embeddings + i * size, block, anchors->width, work, squares);
            for (int lane = 0; lane < lanes; lane++) {
                if (!gospa_is_finite(squares[lane]) || squares[lane] < 0)
                    return gospa_mlg_lost_precision(call);
                row[lane] = sqrt(GOSPA_MIN(squares[lane], 1));
            }
        }
        if (anchors->width > GOSPA_MLG_ROWS_PER_REPORT
                ? !gospa_advance(call, 0)
                : !gospa_mlg_next_row(call, first / GOSPA_MLG_BLOCK))
            return 0;
    }
    return 1;
}

typedef struct gospa_mlg_gram_job {
    gospa_call *call;
    const gospa_mlg_anchors *anchors;
    size_t batches;
    int counted; /* whether the stage counts these blocks */
    double *work, *values;
    size_t work_size;
} gospa_mlg_gram_job;

/* A batch of rows up to the diagonal, and their mirror image. The longest rows go first. */
GOSPA_PRIVATE void gospa_mlg_gram_batch(void *data, size_t index, int worker) {
    const gospa_mlg_gram_job *job = (const gospa_mlg_gram_job *)data;
    const gospa_mlg_anchors *anchors = job->anchors;
    size_t n = (size_t)anchors->count, size = gospa_mlg_embedding_size(anchors->width);
    size_t first = (job->batches - 1 - index) * GOSPA_MLG_BATCH;
    size_t end = GOSPA_MIN(first + GOSPA_MLG_BATCH, n);
    double *work = job->work + (size_t)worker * job->work_size;
    double *embeddings = work + gospa_mlg_compare_size(anchors->width);
    for (size_t i = first; i < end; i++)
        for (size_t entry = 0; entry < size; entry++)
            embeddings[(i - first) * size + entry] =
                *gospa_mlg_anchor_entry(anchors, (int)i, entry);
    if (!gospa_mlg_compare(job->call, anchors, (int)end, embeddings, (int)(end - first), work,
                           job->values + first * n))
        return;
    for (size_t j = 0; j < end; j++)
        for (size_t i = GOSPA_MAX(first, j); i < end; i++)
            job->values[j * n + i] = i == j ? 1 : job->values[i * n + j];
    gospa_advance(job->call, job->counted ? (long)(job->batches - index) : 0);
}

/* The anchors' Gram matrix. If `stage` is given, it is a stage of its own. */
GOSPA_PRIVATE int gospa_mlg_anchor_gram(gospa_call *call, const gospa_mlg_anchors *anchors,
                                        const char *stage, double *values) {
    gospa_mlg_gram_job job;
    job.call = call;
    job.anchors = anchors;
    job.batches = gospa_round_up((size_t)anchors->count, GOSPA_MLG_BATCH) / GOSPA_MLG_BATCH;
    job.counted = stage != NULL;
    job.values = values;
    job.work_size = gospa_mlg_compare_size(anchors->width) +
                    GOSPA_MLG_BATCH * gospa_mlg_embedding_size(anchors->width);
    job.work = GOSPA_SCRATCH(call, double, job.work_size *(size_t)gospa_workers(call, job.batches));
    if (stage)
        gospa_stage(call, stage, gospa_product(job.batches, job.batches + 1) / 2);
    return job.work && gospa_parallel(call, job.batches, gospa_mlg_gram_batch, &job);
}

#endif /* GOSPA_MLG_ANCHORS_H */

/* ---- What a fit keeps ---- */
#ifndef GOSPA_MLG_OBJECT_H
#define GOSPA_MLG_OBJECT_H

/* What a fit keeps of one depth. At the top the anchors are the collection's graphs. At depth 0
   there are none, and under a label_kernel the object's labels are the samples. */
typedef struct gospa_mlg_stage {
    gospa_mlg_anchors anchors;
    int dimensions;     /* of the features that it gives to the depth above */
    double *projection; /* dimensions x samples: from the kernel with the samples to the features */
} gospa_mlg_stage;

struct gospa_mlg {
    gospa_arena arena;
    gospa_mlg_options options;
    int kind;
    int label_count;
    int *labels; /* in rising order: those in the first anchors, or the label_kernel's samples */
    gospa_mlg_stage stages[GOSPA_MLG_MAX_LEVELS + 2];
};

GOSPA_INLINE int gospa_mlg_is_one_hot(const gospa_mlg *mlg) {
    return mlg->kind <= 0 && !mlg->options.label_kernel;
}

GOSPA_INLINE int gospa_mlg_sample_count(const gospa_mlg *mlg, int depth) {
    return depth == 0 ? mlg->label_count : mlg->stages[depth].anchors.count;
}

/* The place of a label among the object's, or -1. */
GOSPA_PRIVATE int gospa_mlg_label_column(const gospa_mlg *mlg, int label) {
    int low = 0, high = mlg->label_count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (mlg->labels[middle] < label)
            low = middle + 1;
        else
            high = middle;
    }
    return low < mlg->label_count && mlg->labels[low] == label ? low : -1;
}

GOSPA_API size_t gospa_mlg_count(const gospa_mlg *mlg) {
    return mlg ? (size_t)mlg->stages[mlg->options.levels + 1].anchors.count : 0;
}

GOSPA_API void gospa_mlg_free(gospa_mlg *mlg) {
    if (mlg)
        gospa_free_blocks(mlg->arena, NULL);
}

GOSPA_PRIVATE gospa_mlg *gospa_mlg_new(gospa_call *call, gospa_mlg *const *handle) {
    gospa_mlg *made;
    if (!handle)
        gospa_fail(call, GOSPA_ERROR_ARGUMENT, "the place for the fitted object is null");
    made = (gospa_mlg *)gospa_new_object(call, sizeof *made);
    if (made)
        made->kind = GOSPA_MLG_UNDECIDED;
    return made;
}

/* Ends a call that makes an object, which the caller gets only if all went well. */
GOSPA_PRIVATE gospa_status gospa_mlg_deliver(gospa_call *call, gospa_mlg *made, gospa_mlg **mlg) {
    if (gospa_failed(call)) {
        gospa_mlg_free(made);
        made = NULL;
    }
    if (mlg)
        *mlg = made;
    return gospa_end(call);
}

#endif /* GOSPA_MLG_OBJECT_H */

/* ---- The embedding of parts and graphs under a fitted object ---- */
#ifndef GOSPA_MLG_EMBED_H
#define GOSPA_MLG_EMBED_H

/* One worker's memory. */
typedef struct gospa_mlg_bench {
    double *u, *laplacian, *matrix, *factor;
    int *unseen;
    double *embeddings, *work, *values;
} gospa_mlg_bench;

/* Embeds `count` items, and then either keeps them as anchors or compares them with the anchors. */
typedef struct gospa_mlg_embed_job {
    const gospa_mlg_climb *climb;
    const gospa_mlg *mlg;
    const int *items; /* null for all of them */
    int count;
    int steps; /* of the stage, that the job stands for */
    const gospa_mlg_anchors *keep;
    double *values; /* for whole graphs; otherwise the values become the level's features */
    gospa_mlg_bench *benches;
} gospa_mlg_embed_job;

/* One-hot rows, after a column for each label that the anchors lack. Returns their number. */
GOSPA_PRIVATE int gospa_mlg_one_hot(const gospa_mlg_embed_job *job, const gospa_mlg_part *part,
                                    const gospa_mlg_bench *bench) {
    const int *labels = part->graph->labels;
    int unseen = 0;
    size_t width;
    for (int i = 0; i < part->count; i++)
        if (gospa_mlg_label_column(job->mlg, labels[part->node[i]]) < 0)
            gospa_mlg_find_or_add(bench->unseen, &unseen, labels[part->node[i]]);
    width = (size_t)unseen + (size_t)job->mlg->label_count;
    memset(bench->u, 0, (size_t)part->count * width * sizeof *bench->u);
    for (int i = 0; i < part->count; i++) {
        int label = labels[part->node[i]], column = gospa_mlg_label_column(job->mlg, label);
        column = column < 0 ? gospa_mlg_find(bench->unseen, unseen, label) : unseen + column;
        bench->u[(size_t)i * width + (size_t)column] = 1;
    }
    return unseen;
}

/* From S, whose first `unseen` rows and columns are for labels that the anchors lack. Every
   anchor's S is gamma I there, so those pivots of the sum are the same for all anchors: they go
   into the embedding's factor, and their Schur complement stands for S. */
GOSPA_PRIVATE int gospa_mlg_finish_embedding(gospa_call *call, const gospa_mlg_bench *bench,
                                             int unseen, int width, double gamma,
                                             double *embedding) {
    gospa_mlg_triangle matrix = gospa_mlg_packed(bench->matrix, unseen + width);
    gospa_mlg_triangle factor = gospa_mlg_packed(bench->factor, unseen + width);
    size_t bytes = gospa_mlg_packed_size(matrix.order) * sizeof *embedding;
    double *roots = embedding + gospa_mlg_packed_size(width), *own = bench->u, scale = 1;
    memcpy(factor.value, matrix.value, bytes);
    if (!gospa_mlg_factorise(call, &factor))
        return 0;
    for (int j = 0; j < matrix.order; j++)
        *(j < unseen ? own + j : roots + j - unseen) = sqrt(2.0) / gospa_mlg_row(&factor, j)[j];
    if (unseen > 0) {
        memcpy(factor.value, matrix.value, bytes);
        for (int j = 0; j < unseen; j++)
            gospa_mlg_row(&factor, j)[j] += gamma;
        if (!gospa_mlg_factorise(call, &factor))
            return 0;
    }
    for (int j = 0; j < unseen; j++) {
        double inverse_root = gospa_mlg_row(&factor, j)[j];
        scale *= own[j] * inverse_root * sqrt(2 * gamma) * inverse_root;
    }
    roots[width] = scale;
    for (int i = unseen; i < matrix.order; i++)
        for (int j = unseen; j <= i; j++)
            *embedding++ =
                gospa_mlg_row(&matrix, i)[j] -
                gospa_mlg_dot(gospa_mlg_row(&factor, i), gospa_mlg_row(&factor, j), unseen);
    return 1;
}

GOSPA_PRIVATE int gospa_mlg_embed(const gospa_mlg_embed_job *job, int item, int worker,
                                  double *embedding) {
    const gospa_mlg_climb *climb = job->climb;
    const gospa_mlg_bench *bench = &job->benches[worker];
    gospa_mlg_part *part = &climb->surveyors[worker].part;
    int width = job->mlg->stages[climb->depth].anchors.width, unseen = 0;
    gospa_mlg_take(climb, item, part);
    if (climb->depth == 1 && gospa_mlg_is_one_hot(job->mlg))
        unseen = gospa_mlg_one_hot(job, part, bench);
    else
        for (int i = 0; i < part->count; i++)
            memcpy(bench->u + (size_t)i * (size_t)width,
                   climb->depth == 1 && climb->kind > 0
                       ? gospa_mlg_attributes(climb, part->first_node + part->node[i])
                       : gospa_mlg_class_row(&climb->below, gospa_mlg_class_below(climb, part, i)),
                   (size_t)width * sizeof *bench->u);
    if (!gospa_mlg_covariance(climb->call, part, climb->options->eta, bench->u, unseen + width,
                              bench->laplacian, bench->matrix))
        return 0;
    for (int j = 1; j <= unseen + width; j++)
        bench->matrix[gospa_mlg_packed_size(j) - 1] += climb->options->gamma;
    return gospa_mlg_finish_embedding(climb->call, bench, unseen, width, climb->options->gamma,
                                      embedding);
}

/* The kernel between some of the job's items and the samples or graphs of their depth. */
GOSPA_PRIVATE int gospa_mlg_batch_values(const gospa_mlg_embed_job *job, int first, int count,
                                         int worker, double *values) {
    const gospa_mlg_climb *climb = job->climb;
    const gospa_mlg_bench *bench = &job->benches[worker];
    const gospa_mlg_anchors *anchors = &job->mlg->stages[climb->depth].anchors;
    size_t size = gospa_mlg_embedding_size(anchors->width);
    for (int i = 0; i < count; i++) {
        int item = job->items ? job->items[first + i] : first + i;
        double *embedding = bench->embeddings + (size_t)i * size;
        if (climb->depth == 0)
            for (int j = 0; j < job->mlg->label_count; j++)
                *values++ = gospa_mlg_label_kernel(
                    climb->call, climb->options, gospa_mlg_label(climb, item), job->mlg->labels[j]);
        else if (!gospa_mlg_embed(job, item, worker, embedding))
            return 0;
        for (size_t entry = 0; job->keep && entry < size; entry++)
            *gospa_mlg_anchor_entry(job->keep, first + i, entry) = embedding[entry];
    }
    return job->keep || gospa_mlg_compare(climb->call, anchors, anchors->count, bench->embeddings,
                                          count, bench->work, values);
}

GOSPA_PRIVATE void gospa_mlg_embed_batch(void *data, size_t batch, int worker) {
    const gospa_mlg_embed_job *job = (const gospa_mlg_embed_job *)data;
    const gospa_mlg_climb *climb = job->climb;
    const double *projection = job->mlg->stages[climb->depth].projection;
    int first = (int)batch * GOSPA_MLG_BATCH,
        count = GOSPA_MIN(GOSPA_MLG_BATCH, job->count - first);
    size_t samples = (size_t)gospa_mlg_sample_count(job->mlg, climb->depth);
    double *values =
        job->values ? job->values + (size_t)first * samples : job->benches[worker].values;
    int64_t steps = job->steps;
    if (!gospa_mlg_batch_values(job, first, count, worker, values))
        return;
    for (int i = 0; !job->keep && !job->values && i < count; i++) {
        double *features = gospa_mlg_class_row(&climb->level, first + i);
        for (size_t a = 0; a < (size_t)climb->level.width; a++)
            features[a] =
                gospa_mlg_dot(projection + a * samples, values + (size_t)i * samples, (int)samples);
    }
    gospa_advance(climb->call,
                  (long)(steps * (first + count) / job->count - steps * first / job->count));
}

/* The most labels that a part of this level can have and the anchors lack. */
GOSPA_PRIVATE int gospa_mlg_most_unseen(const gospa_mlg_climb *climb, const gospa_mlg *mlg) {
    int unseen = 0;
    if (climb->depth == 1 && gospa_mlg_is_one_hot(mlg))
        for (int c = 0; c < climb->below.class_count; c++)
            unseen +=
                gospa_mlg_label_column(mlg, gospa_mlg_label(climb, climb->below.example[c])) < 0;
    return GOSPA_MIN(unseen, climb->level.most_nodes);
}

GOSPA_PRIVATE int gospa_mlg_run(gospa_mlg_embed_job *job) {
    const gospa_mlg_climb *climb = job->climb;
    gospa_call *call = climb->call;
    gospa_block *mark = call->scratch.newest;
    size_t batches = gospa_mlg_batches(job->count, GOSPA_MLG_BATCH);
    int workers = gospa_workers(call, batches), unseen = gospa_mlg_most_unseen(climb, job->mlg);
    int width = job->mlg->stages[climb->depth].anchors.width;
    int samples = gospa_mlg_at_top(climb) ? 0 : gospa_mlg_sample_count(job->mlg, climb->depth);
    job->benches = GOSPA_SCRATCH(call, gospa_mlg_bench, workers);
    for (int worker = 0; job->benches && worker < workers; worker++) {
        gospa_mlg_bench *bench = &job->benches[worker];
        bench->u =
            GOSPA_SCRATCH(call, double, (size_t)climb->level.most_nodes *(size_t)(unseen + width));
        bench->laplacian = GOSPA_SCRATCH(call, double, climb->level.most_entries);
        bench->matrix = GOSPA_SCRATCH(call, double, gospa_mlg_packed_size(unseen + width));
        bench->factor = GOSPA_SCRATCH(call, double, gospa_mlg_packed_size(unseen + width));
        bench->unseen = GOSPA_SCRATCH(call, int, unseen);
        bench->embeddings =
            GOSPA_SCRATCH(call, double, GOSPA_MLG_BATCH *gospa_mlg_embedding_size(width));
        bench->work = GOSPA_SCRATCH(call, double, gospa_mlg_compare_size(width));
        bench->values = GOSPA_SCRATCH(call, double, GOSPA_MLG_BATCH *(size_t)samples);
    }
    gospa_parallel(call, batches, gospa_mlg_embed_batch, job);
    gospa_rewind(call, &call->scratch, mark);
    return !gospa_failed(call);
}

/* Gives each class of a depth below the top its features. Attributes and one-hot labels are used
   as they are. */
GOSPA_PRIVATE int gospa_mlg_give_features(gospa_mlg_climb *climb, const gospa_mlg *mlg) {
    gospa_mlg_embed_job job = {climb,
                               mlg,
                               climb->level.example,
                               climb->level.class_count,
                               climb->depth > 0 ? climb->node_count : 0,
                               NULL,
                               NULL,
                               NULL};
    if (climb->depth == 0 && !mlg->options.label_kernel)
        return 1;
    return gospa_mlg_new_rows(climb, mlg->stages[climb->depth].dimensions) && gospa_mlg_run(&job);
}

GOSPA_PRIVATE int gospa_mlg_embedding_stage(const gospa_mlg_climb *climb) {
    size_t nodes = gospa_product((size_t)climb->node_count, (size_t)climb->options->levels + 1);
    return gospa_stage(climb->call, "embedding graphs", nodes);
}

#endif /* GOSPA_MLG_EMBED_H */

/* ---- Fitting the sampled kernel ---- */
#ifndef GOSPA_MLG_FIT_H
#define GOSPA_MLG_FIT_H

typedef struct gospa_mlg_sample {
    int count;
    int *items;
    double *draws; /* how often each one's class was drawn */
} gospa_mlg_sample;

/* Draws nodes without replacement until it has enough distinct classes. A class that is drawn again
   gains weight instead of a place, which gives the same axes as keeping every draw would. */
GOSPA_PRIVATE int gospa_mlg_draw(const gospa_mlg_climb *climb, gospa_mlg_sample *sample) {
    gospa_call *call = climb->call;
    const gospa_mlg_level *level = &climb->level;
    int wanted = GOSPA_MIN(climb->options->samples, level->class_count);
    uint64_t state = gospa_hash(climb->options->seed, (uint64_t)climb->depth);
    int *urn = GOSPA_SCRATCH(call, int, level->item_count);
    int *place = GOSPA_SCRATCH(call, int, level->class_count); /* 1 + its place, or 0 */
    sample->count = 0;
    sample->items = GOSPA_SCRATCH(call, int, wanted);
    sample->draws = GOSPA_SCRATCH(call, double, wanted);
    if (!sample->draws)
        return 0;
    memcpy(urn, level->class_of, (size_t)level->item_count * sizeof *urn);
    for (size_t left = (size_t)level->item_count; sample->count < wanted; left--) {
        size_t at = gospa_random_below(&state, left);
        int drawn = urn[at];
        urn[at] = urn[left - 1];
        if (!place[drawn]) {
            sample->items[sample->count] = level->example[drawn];
            place[drawn] = ++sample->count;
        }
        sample->draws[place[drawn] - 1]++;
    }
    return 1;
}

/* Adds a label to the object's, in order, and returns its place. */
GOSPA_PRIVATE int gospa_mlg_insert_label(gospa_mlg *mlg, int label) {
    int at = mlg->label_count++;
    for (; at > 0 && mlg->labels[at - 1] > label; at--)
        mlg->labels[at] = mlg->labels[at - 1];
    mlg->labels[at] = label;
    return at;
}

/* One-hot features need a column only for the labels in the first anchors. */
GOSPA_PRIVATE int gospa_mlg_collect_labels(const gospa_mlg_climb *climb, gospa_mlg *mlg,
                                           const int *items, int count) {
    gospa_mlg_part *part = &climb->surveyors[0].part;
    mlg->labels = GOSPA_NEW(climb->call, &mlg->arena, int,
                            GOSPA_MIN(climb->below.class_count, GOSPA_MLG_MAX_FEATURES));
    for (int i = 0; mlg->labels && i < count; i++) {
        gospa_mlg_take(climb, items ? items[i] : i, part);
        for (int place = 0; place < part->count; place++) {
            int label = gospa_mlg_label(climb, part->first_node + part->node[place]);
            if (gospa_mlg_label_column(mlg, label) >= 0)
                continue;
            if (mlg->label_count == GOSPA_MLG_MAX_FEATURES)
                return gospa_fail(
                    climb->call, GOSPA_ERROR_LIMIT,
                    "more than %d different labels are in use: merge some, or use the "
                    "exact kernel",
                    GOSPA_MLG_MAX_FEATURES);
            gospa_mlg_insert_label(mlg, label);
        }
    }
    mlg->stages[0].dimensions = mlg->label_count;
    return mlg->labels != NULL;
}

/* Embeds these items, or the first `count` if there is no list, as the anchors of their depth. */
GOSPA_PRIVATE int gospa_mlg_keep_anchors(const gospa_mlg_climb *climb, gospa_mlg *mlg,
                                         const int *items, int count) {
    gospa_mlg_anchors *anchors = &mlg->stages[climb->depth].anchors;
    gospa_mlg_embed_job job = {climb,   mlg,  items, count, items ? 0 : climb->node_count,
                               anchors, NULL, NULL};
    if (climb->depth == 1 && gospa_mlg_is_one_hot(mlg) &&
        !gospa_mlg_collect_labels(climb, mlg, items, count))
        return 0;
    return gospa_mlg_new_anchors(climb->call, &mlg->arena, count,
                                 mlg->stages[climb->depth - 1].dimensions, anchors) &&
           gospa_mlg_run(&job);
}

/* Keeps the sample's labels, and gives their Gram matrix. The draws follow them into order. */
GOSPA_PRIVATE int gospa_mlg_keep_labels(const gospa_mlg_climb *climb, gospa_mlg *mlg,
                                        const gospa_mlg_sample *sample, double *gram) {
    size_t n = (size_t)sample->count;
    mlg->labels = GOSPA_NEW(climb->call, &mlg->arena, int, n);
    if (!mlg->labels)
        return 0;
    for (size_t i = 0; i < n; i++) {
        size_t at = (size_t)gospa_mlg_insert_label(mlg, gospa_mlg_label(climb, sample->items[i]));
        double draws = sample->draws[i];
        memmove(sample->draws + at + 1, sample->draws + at, (i - at) * sizeof draws);
        sample->draws[at] = draws;
    }
    for (size_t i = 0; i < n && gospa_mlg_next_row(climb->call, (int)i); i++)
        for (size_t j = 0; j <= i; j++)
            gram[i * n + j] = gram[j * n + i] =
                gospa_mlg_label_kernel(climb->call, climb->options, mlg->labels[i], mlg->labels[j]);
    return !gospa_failed(climb->call);
}

/* With the draws in W, and W^1/2 K W^1/2 = sum lambda u u', feature i is u_i' W^1/2 k / sqrt
   lambda_i: the coordinate along the sample's i-th principal axis. */
GOSPA_PRIVATE int gospa_mlg_keep_projection(gospa_call *call, gospa_mlg *mlg,
                                            const gospa_mlg_sample *sample, double *gram,
                                            gospa_mlg_stage *stage) {
    size_t n = (size_t)sample->count;
    gospa_mlg_spectrum spectrum;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            gram[i * n + j] *= sqrt(sample->draws[i] * sample->draws[j]);
    if (!gospa_all_finite(gram, n * n))
        return gospa_mlg_lost_precision(call);
    if (!gospa_mlg_eigenpairs(call, gram, sample->count, &spectrum))
        return 0;
    stage->dimensions = GOSPA_MIN(spectrum.rank, mlg->options.dimensions);
    stage->projection = GOSPA_NEW(call, &mlg->arena, double, (size_t)stage->dimensions *n);
    for (int a = 0; stage->projection && a < stage->dimensions; a++) {
        size_t row = (size_t)spectrum.rising[spectrum.rank - 1 - a];
        for (size_t j = 0; j < n; j++)
            stage->projection[(size_t)a * n + j] = spectrum.rows[row * spectrum.stride + j] /
                                                   spectrum.values[row] * sqrt(sample->draws[j]) /
                                                   sqrt(spectrum.scale);
    }
    return stage->projection != NULL;
}

/* Learns what turns the items of a depth below the top into features. */
GOSPA_PRIVATE int gospa_mlg_learn(const gospa_mlg_climb *climb, gospa_mlg *mlg) {
    gospa_call *call = climb->call;
    gospa_block *mark = call->scratch.newest;
    gospa_mlg_stage *stage = &mlg->stages[climb->depth];
    gospa_mlg_sample sample;
    double *gram;
    if (climb->depth == 0 && !mlg->options.label_kernel) {
        stage->dimensions = GOSPA_MAX(mlg->kind, 0);
        return 1;
    }
    if (!gospa_mlg_draw(climb, &sample))
        return 0;
    gram = GOSPA_SCRATCH(call, double, (size_t)sample.count *(size_t)sample.count);
    if (!gram)
        return 0;
    if (climb->depth == 0 ? gospa_mlg_keep_labels(climb, mlg, &sample, gram)
                          : gospa_mlg_keep_anchors(climb, mlg, sample.items, sample.count) &&
                                gospa_mlg_anchor_gram(call, &stage->anchors, NULL, gram))
        gospa_mlg_keep_projection(call, mlg, &sample, gram, stage);
    gospa_rewind(call, &call->scratch, mark);
    return !gospa_failed(call);
}

GOSPA_PRIVATE int gospa_mlg_check_fit(gospa_call *call, gospa_mlg *mlg, size_t count) {
    const gospa_mlg_options *options = &mlg->options;
    if (count == 0 || mlg->kind == GOSPA_MLG_UNDECIDED)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "a fit needs a graph with at least one node");
    return gospa_mlg_check_range(call, "the number of attributes", GOSPA_MAX(mlg->kind, 0), 0,
                                 GOSPA_MLG_MAX_FEATURES) &&
           gospa_mlg_check_range(call, "samples", options->samples, 1, INT_MAX) &&
           gospa_mlg_check_range(call, "dimensions", options->dimensions, 1, INT_MAX);
}

GOSPA_PRIVATE int gospa_mlg_fit_graphs(gospa_call *call, const gospa_graph *given, size_t count,
                                       gospa_mlg *mlg) {
    const gospa_mlg_graph *graphs =
        gospa_mlg_read_graphs(call, given, count, GOSPA_MLG_MAX_NODES, &mlg->options, &mlg->kind);
    gospa_mlg_climb climb;
    int going;
    if (!graphs || !gospa_mlg_check_fit(call, mlg, count))
        return 0;
    going = gospa_mlg_begin_climb(call, graphs, count, mlg->kind, &mlg->options, &climb);
    /* More samples than nodes, or dimensions than samples, ask for all that there are. */
    mlg->options.samples = GOSPA_MIN(mlg->options.samples, climb.node_count);
    mlg->options.dimensions = GOSPA_MIN(mlg->options.dimensions, mlg->options.samples);
    going =
        going &&
        gospa_mlg_check_range(call, "samples", mlg->options.samples, 1, GOSPA_MLG_MAX_SAMPLES) &&
        gospa_mlg_check_range(call, "dimensions", mlg->options.dimensions, 1,
                              GOSPA_MLG_MAX_FEATURES) &&
        gospa_mlg_embedding_stage(&climb);
    while (going && gospa_mlg_step_up(&climb) && !gospa_mlg_at_top(&climb))
        going = gospa_mlg_learn(&climb, mlg) && gospa_mlg_give_features(&climb, mlg);
    if (!gospa_failed(call))
        gospa_mlg_keep_anchors(&climb, mlg, NULL, climb.graph_count);
    return gospa_mlg_end_climb(&climb);
}

GOSPA_API gospa_status gospa_mlg_fit(const gospa_context *context, const gospa_graph *graphs,
                                     size_t count, const gospa_mlg_options *options,
                                     gospa_mlg **mlg, gospa_error *error) {
    gospa_call call;
    gospa_mlg *made;
    gospa_begin(&call, context, error);
    made = gospa_mlg_new(&call, mlg);
    if (made && gospa_mlg_read_options(&call, options, &made->options))
        gospa_mlg_fit_graphs(&call, graphs, count, made);
    return gospa_mlg_deliver(&call, made, mlg);
}

#endif /* GOSPA_MLG_FIT_H */

/* ---- The values of a fitted kernel ---- */
#ifndef GOSPA_MLG_QUERY_H
#define GOSPA_MLG_QUERY_H

GOSPA_API gospa_status gospa_mlg_gram(const gospa_context *context, const gospa_mlg *mlg,
                                      double *values, gospa_error *error) {
    gospa_call call;
    gospa_begin(&call, context, error);
    if (mlg && values)
        gospa_mlg_anchor_gram(&call, &mlg->stages[mlg->options.levels + 1].anchors,
                              "comparing graphs", values);
    else
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT,
                   "the fitted object or the array for the values is null");
    return gospa_end(&call);
}

GOSPA_PRIVATE void gospa_mlg_query(gospa_call *call, const gospa_mlg *mlg,
                                   const gospa_mlg_graph *graphs, size_t count, double *values) {
    gospa_mlg_climb climb;
    int going = gospa_mlg_begin_climb(call, graphs, count, mlg->kind, &mlg->options, &climb) &&
                gospa_mlg_embedding_stage(&climb);
    while (going && gospa_mlg_step_up(&climb) && !gospa_mlg_at_top(&climb))
        going = gospa_mlg_give_features(&climb, mlg);
    if (!gospa_failed(call)) {
        gospa_mlg_embed_job job = {&climb,           mlg,  NULL,   climb.graph_count,
                                   climb.node_count, NULL, values, NULL};
        gospa_mlg_run(&job);
    }
    gospa_mlg_end_climb(&climb);
}

GOSPA_API gospa_status gospa_mlg_rows(const gospa_context *context, const gospa_mlg *mlg,
                                      const gospa_graph *queries, size_t query_count,
                                      double *values, gospa_error *error) {
    gospa_call call;
    gospa_begin(&call, context, error);
    if (mlg && (values || query_count == 0)) {
        int kind = mlg->kind;
        const gospa_mlg_graph *graphs = gospa_mlg_read_graphs(
            &call, queries, query_count, GOSPA_MLG_MAX_NODES, &mlg->options, &kind);
        if (graphs)
            gospa_mlg_query(&call, mlg, graphs, query_count, values);
    } else {
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT,
                   "the fitted object or the array for the values is null");
    }
    return gospa_end(&call);
}

#endif /* GOSPA_MLG_QUERY_H */

/* ---- A fitted object as a file: one section, MLGK, whose layout is in docs/formats.md ---- */
#ifndef GOSPA_MLG_STORE_H
#define GOSPA_MLG_STORE_H

#define GOSPA_MLG_TAG "MLGK"
#define GOSPA_MLG_LAYOUT 1

GOSPA_INLINE int gospa_mlg_has_projection(const gospa_mlg *mlg, int depth) {
    return depth == 0 ? mlg->options.label_kernel != NULL : depth <= mlg->options.levels;
}

GOSPA_PRIVATE void gospa_mlg_put_stage(gospa_writer *writer, const gospa_mlg *mlg, int depth) {
    const gospa_mlg_stage *stage = &mlg->stages[depth];
    if (depth > 0)
        gospa_put_int(writer, stage->anchors.count);
    for (int i = 0; i < stage->anchors.count; i++)
        for (size_t entry = 0; entry < gospa_mlg_embedding_size(stage->anchors.width); entry++)
            gospa_put_doubles(writer, gospa_mlg_anchor_entry(&stage->anchors, i, entry), 1);
    if (gospa_mlg_has_projection(mlg, depth)) {
        gospa_put_int(writer, stage->dimensions);
        gospa_put_doubles(writer, stage->projection,
                          (size_t)stage->dimensions * (size_t)gospa_mlg_sample_count(mlg, depth));
    }
}

GOSPA_API size_t gospa_mlg_save(const gospa_mlg *mlg, void *buffer, size_t capacity) {
    gospa_writer writer;
    size_t head;
    if (!mlg)
        return 0;
    writer = gospa_begin_file(buffer, capacity);
    head = gospa_begin_section(&writer, GOSPA_MLG_TAG, GOSPA_MLG_LAYOUT);
    gospa_put_int(&writer, mlg->options.levels);
    gospa_put_int(&writer, mlg->options.radius);
    gospa_put_int(&writer, mlg->options.hop_weighting != 0);
    gospa_put_int(&writer, mlg->options.doubling != 0);
    gospa_put_doubles(&writer, &mlg->options.eta, 1);
    gospa_put_doubles(&writer, &mlg->options.gamma, 1);
    gospa_put_int(&writer, mlg->kind);
    gospa_put_int(&writer, mlg->options.label_kernel != NULL);
    gospa_put_int(&writer, mlg->label_count);
    for (int i = 0; i < mlg->label_count; i++)
        gospa_put_int(&writer, mlg->labels[i]);
    for (int depth = 0; depth <= mlg->options.levels + 1; depth++)
        gospa_mlg_put_stage(&writer, mlg, depth);
    gospa_end_section(&writer, head);
    return gospa_end_file(&writer);
}

GOSPA_PRIVATE int gospa_mlg_get_options(gospa_reader *reader, const gospa_mlg_options *given,
                                        gospa_mlg *mlg) {
    gospa_mlg_options *options = &mlg->options;
    options->levels = gospa_get_int(reader, 0, GOSPA_MLG_MAX_LEVELS);
    options->radius = gospa_get_int(reader, options->levels > 0, INT_MAX);
    options->hop_weighting = gospa_get_int(reader, 0, 1);
    options->doubling = gospa_get_int(reader, 0, 1);
    gospa_get_doubles(reader, &options->eta, 1);
    gospa_get_doubles(reader, &options->gamma, 1);
    if (options->eta <= 0 || options->gamma <= 0)
        return gospa_damaged(reader, "eta or gamma is not above 0");
    mlg->kind = gospa_get_int(reader, GOSPA_MLG_DEGREES, GOSPA_MLG_MAX_FEATURES);
    if (gospa_get_int(reader, 0, mlg->kind <= 0)) {
        if (!given || !given->label_kernel)
            return gospa_fail(reader->call, GOSPA_ERROR_ARGUMENT,
                              "the file was fitted under a label_kernel: give it in the options");
        options->label_kernel = given->label_kernel;
        options->user = given->user;
    }
    return !gospa_failed(reader->call);
}

GOSPA_PRIVATE int gospa_mlg_get_labels(gospa_reader *reader, gospa_mlg *mlg) {
    int most = gospa_mlg_is_one_hot(mlg) ? GOSPA_MLG_MAX_FEATURES : GOSPA_MLG_MAX_SAMPLES;
    mlg->label_count = gospa_get_int(reader, 0, mlg->kind > 0 ? 0 : most);
    mlg->labels = GOSPA_NEW(reader->call, &mlg->arena, int, mlg->label_count);
    for (int i = 0; mlg->labels && i < mlg->label_count; i++) {
        mlg->labels[i] = gospa_get_int(reader, INT_MIN, INT_MAX);
        if (i > 0 && mlg->labels[i] <= mlg->labels[i - 1])
            return gospa_damaged(reader, "its labels are out of order");
    }
    mlg->stages[0].dimensions = mlg->kind > 0 ? mlg->kind : mlg->label_count;
    return !gospa_failed(reader->call);
}

GOSPA_PRIVATE int gospa_mlg_get_stage(gospa_reader *reader, gospa_mlg *mlg, int depth) {
    gospa_mlg_stage *stage = &mlg->stages[depth];
    if (depth > 0) {
        int width = mlg->stages[depth - 1].dimensions;
        size_t size = gospa_mlg_embedding_size(width);
        int count = gospa_get_count(reader, size * sizeof(double));
        if (count == 0 ||
            count > (depth > mlg->options.levels ? INT_MAX / 4 : GOSPA_MLG_MAX_SAMPLES))
            return gospa_damaged(reader, "a number is out of range");
        if (!gospa_mlg_new_anchors(reader->call, &mlg->arena, count, width, &stage->anchors))
            return 0;
        for (int i = 0; i < count; i++)
            for (size_t entry = 0; entry < size; entry++)
                gospa_get_doubles(reader, gospa_mlg_anchor_entry(&stage->anchors, i, entry), 1);
    }
    if (gospa_mlg_has_projection(mlg, depth)) {
        int samples = gospa_mlg_sample_count(mlg, depth);
        size_t size;
        stage->dimensions = gospa_get_int(reader, 0, GOSPA_MIN(samples, GOSPA_MLG_MAX_FEATURES));
        size = (size_t)stage->dimensions * (size_t)samples;
        stage->projection = GOSPA_NEW(reader->call, &mlg->arena, double, size);
        if (stage->projection)
            gospa_get_doubles(reader, stage->projection, size);
    }
    return !gospa_failed(reader->call);
}

GOSPA_PRIVATE int gospa_mlg_get(gospa_call *call, const void *bytes, size_t size,
                                const gospa_mlg_options *options, gospa_mlg *mlg) {
    gospa_reader file, reader;
    if (!gospa_open_file(call, bytes, size, &file))
        return 0;
    if (!gospa_find_section(file, GOSPA_MLG_TAG, GOSPA_MLG_LAYOUT, &reader))
        return gospa_fail(call, GOSPA_ERROR_FORMAT, "the file holds no fitted MLG kernel");
    if (!gospa_mlg_get_options(&reader, options, mlg) || !gospa_mlg_get_labels(&reader, mlg))
        return 0;
    for (int depth = 0; depth <= mlg->options.levels + 1; depth++)
        if (!gospa_mlg_get_stage(&reader, mlg, depth))
            return 0;
    return reader.left == 0 || gospa_damaged(&reader, "a section is too long");
}

GOSPA_API gospa_status gospa_mlg_load(const gospa_context *context, const void *bytes, size_t size,
                                      const gospa_mlg_options *options, gospa_mlg **mlg,
                                      gospa_error *error) {
    gospa_call call;
    gospa_mlg *made;
    gospa_begin(&call, context, error);
    made = gospa_mlg_new(&call, mlg);
    if (made)
        gospa_mlg_get(&call, bytes, size, options, made);
    return gospa_mlg_deliver(&call, made, mlg);
}

#endif /* GOSPA_MLG_STORE_H */

#endif /* GOSPA_MLG_IMPLEMENTATION */

/*
gospa is offered under two licences. Choose whichever you prefer.

ALTERNATIVE A: MIT License

Copyright (c) 2026 The gospa authors

Permission is hereby granted, free of charge, to any person obtaining a copy of this software and
associated documentation files (the "Software"), to deal in the Software without restriction,
including without limitation the rights to use, copy, modify, merge, publish, distribute,
sublicense, and/or sell copies of the Software, and to permit persons to whom the Software is
furnished to do so, subject to the following conditions:

The above copyright notice and this permission notice shall be included in all copies or
substantial portions of the Software.

THE SOFTWARE IS PROVIDED "AS IS", WITHOUT WARRANTY OF ANY KIND, EXPRESS OR IMPLIED, INCLUDING BUT
NOT LIMITED TO THE WARRANTIES OF MERCHANTABILITY, FITNESS FOR A PARTICULAR PURPOSE AND
NONINFRINGEMENT. IN NO EVENT SHALL THE AUTHORS OR COPYRIGHT HOLDERS BE LIABLE FOR ANY CLAIM,
DAMAGES OR OTHER LIABILITY, WHETHER IN AN ACTION OF CONTRACT, TORT OR OTHERWISE, ARISING FROM, OUT
OF OR IN CONNECTION WITH THE SOFTWARE OR THE USE OR OTHER DEALINGS IN THE SOFTWARE.

ALTERNATIVE B: Public domain (the Unlicense)

This is free and unencumbered software released into the public domain.

Anyone is free to copy, modify, publish, use, compile, sell, or distribute this software, either in
source code form or as a compiled binary, for any purpose, commercial or non-commercial, and by any
means.

In jurisdictions that recognize copyright laws, the author or authors of this software dedicate any
and all copyright interest in the software to the public domain. We make this dedication for the
benefit of the public at large and to the detriment of our heirs and successors. We intend this
dedication to be an overt act of relinquishment in perpetuity of all present and future rights to
this software under copyright law.

THE SOFTWARE IS PROVIDED "AS IS", WITHOUT WARRANTY OF ANY KIND, EXPRESS OR IMPLIED, INCLUDING BUT
NOT LIMITED TO THE WARRANTIES OF MERCHANTABILITY, FITNESS FOR A PARTICULAR PURPOSE AND
NONINFRINGEMENT. IN NO EVENT SHALL THE AUTHORS BE LIABLE FOR ANY CLAIM, DAMAGES OR OTHER LIABILITY,
WHETHER IN AN ACTION OF CONTRACT, TORT OR OTHERWISE, ARISING FROM, OUT OF OR IN CONNECTION WITH THE
SOFTWARE OR THE USE OR OTHER DEALINGS IN THE SOFTWARE.
*/
