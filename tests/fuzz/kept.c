/* The file of kept distances: as it comes, and as a block behind a sound checksum. */
#define _XOPEN_SOURCE 700
#define GOSPA_IMPLEMENTATION

#include "../../examples/cli/platform_posix.c"

#include "../../examples/cli/alloc.c"
#include "../../examples/cli/kept_file.c"
#include "../../examples/cli/kept_table.c"
#include "../../examples/cli/messages.c"
#include "../../examples/cli/text.c"

static void read_back(const Origin *origin, const void *bytes, size_t size) {
    KeptFile kept = {.file = fmemopen((void *)bytes, size, "rb")};
    KeptTable table = {.lower_count = origin->rows, .count = origin->rows + origin->columns};
    int64_t sound_size = 0;
    free(read_kept_file(&kept, origin, &table, &sound_size));
    for (size_t i = 0; table.layer_count > 0 && i < table.count; i++) {
        double distance =
            look_up_distance(&table, table.layers->epsilon, i, i % table.lower_count / 2);
        if (sound_size > (int64_t)size || !(distance >= 0 || distance == -1))
            abort();
    }
    free_kept_table(&table);
    fclose(kept.file);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    Origin origin = {200, size % 8 == 0 ? 50 : 0, 1, gospa_metric_defaults()};
    char *file;
    size_t file_bytes;
    if (size == 0)
        return 0;
    KeptFile made = {.file = open_memstream(&file, &file_bytes)};
    create(&made, &origin);
    write_container(&made, "dist", bytes, size);
    fwrite(bytes, 1, size, made.file);
    fclose(made.file);
    read_back(&origin, bytes, size);
    read_back(&origin, file, file_bytes);
    free(file);
    return 0;
}
