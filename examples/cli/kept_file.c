#include "kept_file.h"

#include "alloc.h"
#include "bytes.h"
#include "platform.h"
#include "reals.h"
#include "text.h"

#include <errno.h>

#define VERSION 1
#define ORIGIN_BYTES 72
#define RUN_HEAD_BYTES 12
#define BLOCK_BYTES (1 << 20)
#define CONTAINER_BYTES (BLOCK_BYTES + 64)
#define CONTAINER_HEAD_BYTES 16 /* the magic, then the length */
#define MOST_EPSILONS 256

static void encode_origin(const Origin *origin, unsigned char *bytes) {
    const gospa_metric *metric = &origin->metric;
    double tolerance = metric->solver == GOSPA_SOLVER_FAST ? metric->tolerance : 0;
    uint64_t numbers[ORIGIN_BYTES / 8] = {origin->rows,
                                          origin->columns,
                                          origin->fingerprint,
                                          (uint64_t)metric->solver,
                                          bits_of(metric->c),
                                          bits_of(metric->p),
                                          bits_of(tolerance),
                                          bits_of(metric->effort),
                                          bits_of(metric->epsilon)};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        store_number(bytes + 8 * i, numbers[i], 8);
}

/* A fit that chooses epsilon can use, and add to, the distances at any. */
static char *compare_origin(const unsigned char *stored, const Origin *origin) {
    static const char *const names[] = {"c", "p", "tolerance", "effort", "epsilon"};
    unsigned char wanted[ORIGIN_BYTES];
    encode_origin(origin, wanted);
    if (memcmp(stored, wanted, 24) != 0)
        return copy_text("it was made from other molecules, or from another form or order of them");
    if (memcmp(stored + 24, wanted + 24, 8) != 0)
        return copy_text("it was made by another solver: see --exact and --integer");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        double then = load_double(stored + 32 + 8 * i), now = load_double(wanted + 32 + 8 * i);
        if (then != now && !(i == COUNT_OF(names) - 1 && (then < 0 || now < 0)))
            return format_text("it was made with --%s %.15g, and this run has %.15g", names[i],
                               then, now);
    }
    return NULL;
}

/* Reads the next container into `bytes`, and finds its section. Returns its size, or 0. */
static size_t read_container(FILE *file, unsigned char *bytes, gospa_section *section,
                             gospa_error *error) {
    size_t size = fread(bytes, 1, CONTAINER_HEAD_BYTES, file);
    uint64_t length = size == CONTAINER_HEAD_BYTES ? load_number(bytes + 8, 8) : 0;
    if (length > CONTAINER_HEAD_BYTES && length <= CONTAINER_BYTES)
        size += fread(bytes + size, 1, (size_t)length - size, file);
    return gospa_sections_find(bytes, size, section, 1, error) == GOSPA_OK ? size : 0;
}

static int read_runs(const unsigned char *bytes, size_t size, KeptTable *table, size_t *total) {
    double epsilon = size >= 8 ? load_double(bytes) : -1;
    if (!(epsilon >= 0) || table->layer_count > MOST_EPSILONS)
        return 0;
    for (size_t at = 8; at < size;) {
        if (size - at < RUN_HEAD_BYTES)
            return 0;
        uint64_t place = load_number(bytes + at, 4), other = load_number(bytes + at + 4, 4);
        uint64_t count = load_number(bytes + at + 8, 4);
        at += RUN_HEAD_BYTES;
        if (count > (size - at) / 8 || place >= table->count || other + count > table->count ||
            (place >= table->lower_count && other + count > table->lower_count))
            return 0;
        for (*total += (size_t)count; count > 0; count--, other++, at += 8) {
            double distance = load_double(bytes + at);
            if (!(distance >= 0) || !is_finite(distance))
                return 0;
            store_distance(table, epsilon, (size_t)place, (size_t)other, distance);
        }
    }
    return 1;
}

static char *read_containers(KeptFile *kept, unsigned char *bytes, const Origin *origin,
                             KeptTable *table, int64_t *sound_size) {
    gospa_section section = {.tag = "keep", .version = VERSION};
    gospa_error error;
    size_t size = read_container(kept->file, bytes, &section, &error);
    if (size == 0 && error.status == GOSPA_ERROR_UNSUPPORTED)
        return copy_text(error.message);
    if (size == 0 || section.size != ORIGIN_BYTES)
        return copy_text("it is not a file of kept distances");
    char *refusal = compare_origin(section.data, origin);
    for (*sound_size = 0; !refusal && size > 0;) {
        *sound_size += (int64_t)size;
        section = (gospa_section){.tag = "dist", .version = VERSION};
        size = read_container(kept->file, bytes, &section, &error);
        if (size > 0 ? !read_runs(section.data, section.size, table, &kept->distance_count)
                     : file_size(kept->file) - *sound_size > CONTAINER_BYTES)
            refusal = format_text("it is damaged after byte %.0f", (double)*sound_size);
    }
    return refusal;
}

char *read_kept_file(KeptFile *kept, const Origin *origin, KeptTable *table, int64_t *sound_size) {
    unsigned char *bytes = allocate(CONTAINER_BYTES, 1);
    char *refusal = read_containers(kept, bytes, origin, table, sound_size);
    free(bytes);
    return refusal;
}

static void check_write(const KeptFile *kept, int succeeded) {
    if (!succeeded)
        fail("cannot keep distances in %s: %s", kept->path, strerror(errno));
}

static void write_container(KeptFile *kept, const char *tag, const void *data, size_t size) {
    gospa_section section = {.tag = tag, .version = VERSION, .data = data, .size = size};
    size_t length = gospa_sections_save(&section, 1, NULL, 0);
    void *bytes = allocate(length, 1);
    gospa_sections_save(&section, 1, bytes, length);
    check_write(kept, fwrite(bytes, 1, length, kept->file) == length && fflush(kept->file) == 0);
    free(bytes);
}

static void create(KeptFile *kept, const Origin *origin) {
    unsigned char bytes[ORIGIN_BYTES];
    encode_origin(origin, bytes);
    write_container(kept, "keep", bytes, sizeof bytes);
}

static void resume(KeptFile *kept, const Origin *origin, KeptTable *table) {
    int64_t sound_size = 0;
    char *refusal = read_kept_file(kept, origin, table, &sound_size);
    check_write(kept, !ferror(kept->file));
    if (refusal)
        fail("%s is refused: %s. Remove it, or name another file", kept->path, refusal);
    check_write(kept, seek_file(kept->file, sound_size));
    if (sound_size < file_size(kept->file)) {
        note("%s: its last distances are cut short or spoilt, and are dropped", kept->path);
        check_write(kept, cut_file(kept->file, sound_size));
    }
    note("%s holds %zu distance%s", kept->path, kept->distance_count, plural(kept->distance_count));
}

void open_kept_file(KeptFile *kept, const char *path, const Origin *origin, KeptTable *table) {
    PathKind kind = path_kind(path);
    *kept = (KeptFile){.path = path, .block = allocate(BLOCK_BYTES, 1)};
    if (kind != PATH_ABSENT && kind != PATH_FILE)
        fail("cannot keep distances in %s: it is not a regular file", path);
    kept->file = open_file(path, kind == PATH_FILE ? "r+b" : "w+b");
    check_write(kept, kept->file != NULL);
    if (!lock_file(kept->file))
        fail("%s is in use by another run", path);
    if (file_size(kept->file) == 0)
        create(kept, origin);
    else
        resume(kept, origin, table);
}

void flush_kept_file(KeptFile *kept) {
    if (kept->block_size > 0)
        write_container(kept, "dist", kept->block, kept->block_size);
    kept->block_size = 0;
}

static void append_number(KeptFile *kept, uint64_t number, size_t size) {
    store_number(kept->block + kept->block_size, number, size);
    kept->block_size += size;
}

void append_distance(KeptFile *kept, double epsilon, size_t place, size_t other, double distance) {
    if (epsilon != kept->epsilon || kept->block_size + RUN_HEAD_BYTES + 8 > BLOCK_BYTES)
        flush_kept_file(kept);
    int is_first = kept->block_size == 0;
    if (is_first)
        append_number(kept, bits_of(kept->epsilon = epsilon), 8);
    if (is_first || place != kept->place || other != kept->next_other) {
        kept->run_at = kept->block_size;
        append_number(kept, kept->place = place, 4);
        append_number(kept, other, 4);
        append_number(kept, 0, 4);
    }
    append_number(kept, bits_of(distance), 8);
    store_number(kept->block + kept->run_at + 8,
                 (kept->block_size - kept->run_at - RUN_HEAD_BYTES) / 8, 4);
    kept->next_other = other + 1;
}

void close_kept_file(KeptFile *kept) {
    flush_kept_file(kept);
    check_write(kept, fclose(kept->file) == 0);
    free(kept->block);
}
