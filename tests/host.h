/* A host that counts what it lends, and can refuse any one allocation or cancel at any report. */
#ifndef HOST_H
#define HOST_H

#include "check.h"
#include "gospa.h"

#include <stdlib.h>
#include <string.h>

typedef struct test_host {
    long allocations, live, reports;
    long refuse_at, cancel_at; /* counted from 1; 0 for never */
} test_host;

static inline void *host_allocate(void *user, size_t bytes) {
    test_host *host = (test_host *)user;
    if (++host->allocations == host->refuse_at)
        return NULL;
    host->live++;
    return malloc(bytes);
}

static inline void host_release(void *user, void *memory) {
    ((test_host *)user)->live--;
    free(memory);
}

static inline int host_progress(void *user, const char *stage, double fraction) {
    test_host *host = (test_host *)user;
    CHECK(stage && *stage && fraction >= 0 && fraction <= 1);
    return ++host->reports == host->cancel_at;
}

static inline gospa_context host_context(test_host *host) {
    gospa_context context;
    memset(host, 0, sizeof *host);
    memset(&context, 0, sizeof context);
    context.user = host;
    context.allocate = host_allocate;
    context.release = host_release;
    context.progress = host_progress;
    context.threads = 1;
    return context;
}

/* Runs `work`, which frees what it makes, once undisturbed, then with each allocation refused in
   turn, then cancelled at each report in turn. Each run must give the right status and no leak. */
static inline void check_every_interruption(gospa_status (*work)(const gospa_context *, void *),
                                            void *data) {
    test_host whole, host;
    gospa_context context = host_context(&whole);
    CHECK(work(&context, data) == GOSPA_OK && whole.live == 0 && whole.allocations > 0);
    for (long at = 1; at <= whole.allocations; at++) {
        context = host_context(&host);
        host.refuse_at = at;
        CHECK(work(&context, data) == GOSPA_ERROR_MEMORY && host.live == 0);
    }
    for (long at = 1; at <= whole.reports; at++) {
        context = host_context(&host);
        host.cancel_at = at;
        CHECK(work(&context, data) == GOSPA_CANCELLED && host.live == 0);
    }
}

#endif
