/* The shared machinery: the container, the memory limit and the threads. */
#define GOSPA_STATIC
#define GOSPA_IMPLEMENTATION
#define GOSPA_THREADS
#include "host.h"

static size_t sample_file(unsigned char *buffer, size_t capacity) {
    gospa_section sections[2] = {{"one ", 1, "abc", 3, {0}}, {"two ", 3, "de", 2, {0}}};
    return gospa_sections_save(sections, 2, buffer, capacity);
}

static void checksum_is_the_standard_crc32(void) {
    CHECK(gospa_crc32((const unsigned char *)"123456789", 9) == 0xcbf43926u);
}

static void sections_come_back(void) {
    unsigned char file[64];
    gospa_section wanted[2] = {{"two ", 5, NULL, 0, {0}}, {"none", 1, NULL, 0, {0}}};
    size_t size = sample_file(file, sizeof file);
    CHECK(size == 57 && sample_file(NULL, 0) == size);
    CHECK(gospa_sections_find(file, size, wanted, 2, NULL) == GOSPA_OK);
    CHECK(wanted[0].version == 3 && wanted[0].size == 2 && memcmp(wanted[0].data, "de", 2) == 0);
    CHECK(wanted[1].version == 0 && !wanted[1].data);
    wanted[0].version = 2;
    CHECK(gospa_sections_find(file, size, wanted, 1, NULL) == GOSPA_ERROR_UNSUPPORTED);
}

static void every_cut_and_flipped_bit_is_refused(void) {
    unsigned char file[64];
    size_t size = sample_file(file, sizeof file);
    for (size_t at = 0; at < size; at++) {
        CHECK(gospa_sections_find(file, at, NULL, 0, NULL) == GOSPA_ERROR_FORMAT);
        for (int bit = 0; bit < 8; bit++) {
            file[at] ^= (unsigned char)(1 << bit);
            CHECK(gospa_sections_find(file, size, NULL, 0, NULL) == GOSPA_ERROR_FORMAT);
            file[at] ^= (unsigned char)(1 << bit);
        }
    }
}

static void the_memory_limit_counts_what_is_held(void) {
    test_host host;
    gospa_context context = host_context(&host);
    gospa_call call;
    gospa_error error;
    context.memory_limit = 10000;
    gospa_begin(&call, &context, &error);
    CHECK((uintptr_t)GOSPA_SCRATCH(&call, char, 6000) % GOSPA_ALIGNMENT == 0);
    gospa_rewind(&call, &call.scratch, NULL);
    CHECK(GOSPA_SCRATCH(&call, char, 6000) != NULL);
    CHECK(GOSPA_SCRATCH(&call, char, 6000) == NULL);
    CHECK(gospa_end(&call) == GOSPA_ERROR_MEMORY && strstr(error.message, "10000"));
    CHECK(host.live == 0);
}

static void count_visit(void *visits, size_t index, int worker) {
    ((int *)visits)[index] += worker < 3 ? 1 : 100;
}

static void backwards_pool(void *user, int count, void (*task)(void *, int), void *data) {
    ++*(int *)user;
    while (count-- > 0)
        task(data, count);
}

static void each_item_runs_once_on_either_pool(void) {
    int visits[1000] = {0}, pool_calls = 0;
    gospa_call call;
    gospa_begin(&call, NULL, NULL);
    call.context.threads = 3;
    CHECK(gospa_parallel(&call, 1000, count_visit, visits));
    call.context.parallel_for = backwards_pool;
    call.context.user = &pool_calls;
    CHECK(gospa_parallel(&call, 1000, count_visit, visits));
    CHECK(pool_calls == GOSPA_HAS_ATOMICS);
    for (int i = 0; i < 1000; i++)
        CHECK(visits[i] == 2);
}

static void note_rounding(void *modes, size_t index, int worker) {
    ((int *)modes)[index] = fegetround();
    (void)worker;
}

static void pool_that_rounds_up(void *user, int count, void (*task)(void *, int), void *data) {
    fesetround(FE_UPWARD);
    backwards_pool(user, count, task, data);
    CHECK(fegetround() == FE_UPWARD);
    fesetround(FE_TONEAREST);
}

static void a_pools_thread_rounds_like_the_caller_and_keeps_its_own_mode(void) {
    int modes[2], pool_calls = 0;
    gospa_context context = {
        .user = &pool_calls, .parallel_for = pool_that_rounds_up, .threads = 2};
    gospa_call call;
    gospa_begin(&call, &context, NULL);
    CHECK(gospa_parallel(&call, 2, note_rounding, modes));
    CHECK(modes[0] == FE_TONEAREST && modes[1] == FE_TONEAREST);
}

int main(void) {
    RUN(checksum_is_the_standard_crc32);
    RUN(sections_come_back);
    RUN(every_cut_and_flipped_bit_is_refused);
    RUN(the_memory_limit_counts_what_is_held);
    RUN(each_item_runs_once_on_either_pool);
    RUN(a_pools_thread_rounds_like_the_caller_and_keeps_its_own_mode);
    return check_exit_status();
}
