/* ---- One call into the library: its first failure, its memory and its progress ----

A public function is gospa_begin, the work, gospa_end. Private functions return nonzero for success
and leave the cause of a failure in the call. gospa_end frees all scratch memory, so no path needs
its own clean-up. Only gospa_fail, gospa_failed and gospa_advance may be used by worker threads. */
#ifndef GOSPA_CORE_CALL_H
#define GOSPA_CORE_CALL_H

#include "base.h"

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
