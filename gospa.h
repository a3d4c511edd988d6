/* gospa.h: the graph GOSPA distance between graphs or molecules, and predictions from it. */
#ifndef GOSPA_H
#define GOSPA_H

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

/* ==== Distances ==================================================================================

Graph X has n nodes and adjacency matrix A; Y has m nodes and B. W is an n x m matrix, W >= 0, whose
rows and columns each sum to at most 1: how far each node of X is assigned to each node of Y.

    node   = sum_ij d(x_i, y_j)^p W_ij
    missed = c^p/2 (n - sum W)             false = c^p/2 (m - sum W)
    edge   = epsilon^p/2 |A W - W B|_1     (if either is directed: its mean with the transposes')

    distance = (min over W of node + missed + false + edge)^(1/p)

d is Euclidean between attributes; between labels it is 0 if they are equal and otherwise c. Nodes
that carry nothing all have label 0. With W real the distance is "relaxed", and a pseudometric: it
is 0 between graphs that colour refinement cannot tell apart. With W in {0, 1} it is a metric. */
#ifndef GOSPA_METRIC_API_H
#define GOSPA_METRIC_API_H

#define GOSPA_MAX_NODES 2048 /* in one graph */

typedef enum gospa_solver {
    GOSPA_SOLVER_FAST = 0,   /* the relaxed distance, to the tolerance */
    GOSPA_SOLVER_EXACT = 1,  /* the relaxed distance, by the simplex method */
    GOSPA_SOLVER_INTEGER = 2 /* the integer distance, by branch and bound */
} gospa_solver;

typedef struct gospa_metric {
    double c;       /* above 0: an unassigned node costs c^p/2; 3 */
    double p;       /* at least 1; 2 */
    double epsilon; /* at least 0: a missing edge of weight 1 costs epsilon^p; 1.4 */

    gospa_solver solver; /* GOSPA_SOLVER_FAST */
    double tolerance;    /* the fast solver stops at upper - lower <= tolerance * upper; 1e-3 */
    double effort;       /* scales the work limit for a pair, which counts steps, not time; 1 */

    /* If given, d between a label of X and a label of Y: finite and at least 0. For a matrix of
       costs, label the nodes by their indices. It may be called from several threads at once. */
    double (*label_distance)(void *user, int x_label, int y_label);
    void *user;

    uint64_t reserved[8];
} gospa_metric;

GOSPA_API gospa_metric gospa_metric_defaults(void);

/* lower <= the true distance <= upper, rounding errors included. */
typedef struct gospa_interval {
    double distance; /* the midpoint; from the integer solver, that of its best mapping */
    double lower;
    double upper;
    uint64_t reserved[2];
} gospa_interval;

/* The distance between two graphs. At the work limit it returns GOSPA_UNFINISHED with the interval
   that it has reached. */
GOSPA_API gospa_status gospa_distance(const gospa_context *context, const gospa_graph *x,
                                      const gospa_graph *y, const gospa_metric *metric,
                                      gospa_interval *result, gospa_error *error);

/* The row_count x column_count distances between two arrays of graphs, on all threads. If `columns`
   is null they are the rows again, and each pair is solved once. A pair gives the same bits in any
   matrix, so parts of the two arrays give any block of a larger one. GOSPA_UNFINISHED means that
   every distance is there, but some come from an interval wider than was asked for. */
GOSPA_API gospa_status gospa_distance_matrix(const gospa_context *context, const gospa_graph *rows,
                                             size_t row_count, const gospa_graph *columns,
                                             size_t column_count, const gospa_metric *metric,
                                             double *distances, gospa_error *error);

/* Graphs prepared once, to be compared with many queries under one metric. */
typedef struct gospa_library gospa_library;

typedef struct gospa_neighbour {
    size_t index; /* in the library */
    double distance;
    uint64_t reserved[2];
} gospa_neighbour;

GOSPA_API gospa_status gospa_library_create(const gospa_context *context, const gospa_graph *graphs,
                                            size_t count, const gospa_metric *metric,
                                            gospa_library **library, gospa_error *error);
GOSPA_API void gospa_library_free(gospa_library *library);

/* A row of distances to the whole library for each query. */
GOSPA_API gospa_status gospa_library_distances(const gospa_context *context,
                                               const gospa_library *library,
                                               const gospa_graph *queries, size_t query_count,
                                               double *distances, gospa_error *error);

/* The `most` nearest graphs among those at most `within` away (HUGE_VAL for any), in order of
   distance and then of index. They are those of a full scan, found with far less work. */
GOSPA_API gospa_status gospa_library_search(const gospa_context *context,
                                            const gospa_library *library, const gospa_graph *query,
                                            size_t most, double within, gospa_neighbour *neighbours,
                                            size_t *found, gospa_error *error);

#endif /* GOSPA_METRIC_API_H */

#ifndef GOSPA_CHEM_API_H
#define GOSPA_CHEM_API_H

#endif /* GOSPA_CHEM_API_H */

#ifndef GOSPA_GP_API_H
#define GOSPA_GP_API_H

#endif /* GOSPA_GP_API_H */

#ifndef GOSPA_MODEL_API_H
#define GOSPA_MODEL_API_H

#endif /* GOSPA_MODEL_API_H */

/* ==== Files ======================================================================================

Everything that gospa saves is a container of tagged sections with a checksum, the same on every
platform. A host can use it too, to keep several saved objects and its own data in one file.

Each function that saves returns the size of the file and cannot fail. The file is in `buffer` if
that size is at most `capacity`, so call it with a null buffer first to learn the size. */
#ifndef GOSPA_CORE_FILE_API_H
#define GOSPA_CORE_FILE_API_H

typedef struct gospa_section {
    const char *tag; /* four characters; the library's own tags are in capitals */
    int version;     /* of the content's layout, from 1 */
    const void *data;
    size_t size;
    uint64_t reserved[2];
} gospa_section;

GOSPA_API size_t gospa_sections_save(const gospa_section *sections, size_t count, void *buffer,
                                     size_t capacity);

/* Checks a file and finds sections in it. Set each one's tag, and its version to the newest that
   you can read. Each gets its stored version, and data that points into `bytes`; one that is absent
   gets version 0 and null. A newer one is GOSPA_ERROR_UNSUPPORTED. */
GOSPA_API gospa_status gospa_sections_find(const void *bytes, size_t size, gospa_section *sections,
                                           size_t count, gospa_error *error);

#endif /* GOSPA_CORE_FILE_API_H */

#endif /* GOSPA_H */

#if defined(GOSPA_IMPLEMENTATION) && !defined(GOSPA_IMPLEMENTED)
#define GOSPA_IMPLEMENTED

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

#if defined(__GNUC__) || defined(__clang__)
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
} gospa_job;

GOSPA_PRIVATE void gospa_work_on(void *data, int worker) {
    gospa_job *job = (gospa_job *)data;
    long taken;
    while (!gospa_failed(job->call) && (taken = GOSPA_ATOMIC_ADD(&job->taken, 1L)) <= job->count)
        job->task(job->data, (size_t)(taken - 1), worker);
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
    gospa_work_on(job, (int)GOSPA_ATOMIC_ADD(&((gospa_job *)job)->started, 1L));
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
    gospa_work_on(job, (int)GOSPA_ATOMIC_ADD(&((gospa_job *)job)->started, 1L));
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
    gospa_job job = {call, task, data, (long)count, 0, 0};
    int workers = gospa_workers(call, count);
    if (count > (size_t)LONG_MAX - GOSPA_MOST_THREADS)
        return gospa_fail(call, GOSPA_ERROR_LIMIT, "too many items of work for this platform");
    if (workers == 1)
        gospa_work_on(&job, 0);
    else if (call->context.parallel_for)
        call->context.parallel_for(call->context.user, workers, gospa_work_on, &job);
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

#if defined(__clang__)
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
    GOSPA_LANE_FUNCTION(set, vec, name)(vec a, vec b) {                                            \
        return result;                                                                             \
    }
#define GOSPA_LANE_TERNARY(set, vec, name, result)                                                 \
    GOSPA_LANE_FUNCTION(set, vec, name)(vec a, vec b, vec c) {                                     \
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

/* ---- The container, for hosts ---- */
#ifndef GOSPA_CORE_FILE_H
#define GOSPA_CORE_FILE_H

GOSPA_API size_t gospa_sections_save(const gospa_section *sections, size_t count, void *buffer,
                                     size_t capacity) {
    gospa_writer writer = gospa_begin_file(buffer, capacity);
    for (size_t i = 0; i < count; i++) {
        size_t head = gospa_begin_section(&writer, sections[i].tag, sections[i].version);
        gospa_put_bytes(&writer, sections[i].data, sections[i].size);
        gospa_end_section(&writer, head);
    }
    return gospa_end_file(&writer);
}

GOSPA_API gospa_status gospa_sections_find(const void *bytes, size_t size, gospa_section *sections,
                                           size_t count, gospa_error *error) {
    gospa_call call;
    gospa_reader file;
    gospa_begin(&call, NULL, error);
    if (!gospa_open_file(&call, bytes, size, &file))
        return gospa_end(&call);
    for (size_t i = 0; i < count; i++) {
        gospa_reader found = {NULL, NULL, 0};
        if (!sections || !sections[i].tag || strlen(sections[i].tag) != 4) {
            gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "a section's tag has four characters");
            break;
        }
        sections[i].version =
            gospa_find_section(file, sections[i].tag, sections[i].version, &found);
        sections[i].data = found.bytes;
        sections[i].size = found.left;
    }
    return gospa_end(&call);
}

#endif /* GOSPA_CORE_FILE_H */

/* ==== Distances =============================================================================== */

/* ==== Molecules =============================================================================== */

/* ==== Gaussian processes ====================================================================== */

/* ==== Models ================================================================================== */

#endif /* GOSPA_IMPLEMENTATION */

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
