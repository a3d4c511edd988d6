/* ---- Work on several threads: the host's pool, or threads of our own with GOSPA_THREADS ---- */
#ifndef GOSPA_CORE_JOBS_H
#define GOSPA_CORE_JOBS_H

#include "call.h"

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
