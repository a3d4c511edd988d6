/* A model on one of the program's kernels, behind a sound checksum: it predicts, or is refused.
   A refusal ends the program, so the linker sends exit here, and the allocations that it strands.
 */
#include "alloc.h"
#include "learner.h"
#include "resealed.h"

#include <setjmp.h>

#define MOST_BLOCKS 100000

static jmp_buf refused;
static void *blocks[MOST_BLOCKS];
static size_t block_count;
static __thread int is_tracking; /* libFuzzer has threads of its own */

void *__real_calloc(size_t count, size_t size), *__real_realloc(void *memory, size_t size);
void __real_free(void *memory), __real_exit(int status);

static void *track(void *memory) {
    if (is_tracking && memory && block_count < MOST_BLOCKS)
        blocks[block_count++] = memory;
    return memory;
}

static void *forget(void *memory) {
    for (size_t i = is_tracking ? block_count : 0; i-- > 0;)
        if (blocks[i] == memory) {
            blocks[i] = blocks[--block_count];
            break;
        }
    return memory;
}

void *__wrap_calloc(size_t count, size_t size) {
    return track(__real_calloc(count, size));
}

void *__wrap_realloc(void *memory, size_t size) {
    return track(__real_realloc(forget(memory), size));
}

void __wrap_free(void *memory) {
    __real_free(forget(memory));
}

void __wrap_exit(int status) {
    if (is_tracking)
        longjmp(refused, 1);
    __real_exit(status);
}

static void load_and_predict(const void *file, size_t size) {
    Options options = {.context = {.threads = 1, .memory_limit = 1 << 22}};
    Record record = {.smiles = "CC(=O)Nc1ccccc1", .has_graph = 1};
    Dataset queries = {.name = "queries", .records = &record, .count = 1};
    gospa_prediction prediction;
    void *model = kernel_learner.load(&options, "model", file, size);
    gospa_molecule_from_smiles(NULL, record.smiles, &record.molecule, NULL);
    record.graph = gospa_molecule_graph(record.molecule);
    kernel_learner.predict(&options, model, &queries, &prediction);
    if (!kernel_learner.training_id(model, prediction.nearest))
        abort();
    gospa_molecule_free(record.molecule);
    kernel_learner.free_model(model);
    if (block_count > 0)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    void *file = resealed(KERNEL_MODEL_TAG, bytes, size);
    is_tracking = 1;
    if (!setjmp(refused))
        load_and_predict(file, size);
    is_tracking = 0;
    while (block_count > 0)
        free(blocks[--block_count]);
    free(file);
    return 0;
}
