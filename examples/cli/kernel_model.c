#include "kernel_model.h"

#include "alloc.h"
#include "learner.h"

#define LAYOUT 1
#define TEXT_BYTES 8 /* at least */

static void pack_texts(Packer *packer, char *const *texts, size_t count) {
    pack_bits(packer, count);
    for (size_t i = 0; i < count; i++)
        pack_text(packer, texts[i]);
}

static char **unpack_texts(Unpacker *unpacker, size_t *count) {
    *count = unpack_count(unpacker, TEXT_BYTES);
    char **texts = allocate(*count, sizeof *texts);
    for (size_t i = 0; i < *count; i++)
        texts[i] = unpack_text(unpacker);
    return texts;
}

static void free_texts(char **texts, size_t count) {
    for (size_t i = 0; i < count; i++)
        free(texts[i]);
    free(texts);
}

void *save_kernel_model(const void *saved, size_t *size) {
    const KernelModel *model = saved;
    size_t gp_size = gospa_gp_save(model->gp, NULL, 0);
    Packer packer = {0};
    pack_text(&packer, model->kernel->name);
    pack_int(&packer, (int)model->form);
    pack_int(&packer, model->attributes);
    pack_texts(&packer, model->ids, model->count);
    pack_texts(&packer, model->class_names, (size_t)model->class_count);
    pack_domain(&packer, &model->domain, model->count);
    pack_int(&packer, model->term_count);
    for (int t = 0; t < model->term_count; t++)
        model->kernel->pack(model->terms[t], &packer);
    gospa_gp_save(model->gp, pack_room(&packer, gp_size), gp_size);

    gospa_section section = {KERNEL_MODEL_TAG, LAYOUT, packer.bytes, packer.size, {0}};
    *size = gospa_sections_save(&section, 1, NULL, 0);
    void *bytes = allocate(*size, 1);
    gospa_sections_save(&section, 1, bytes, *size);
    free(packer.bytes);
    return bytes;
}

static void unpack_names(Unpacker *unpacker, KernelModel *model) {
    size_t class_count;
    model->ids = unpack_texts(unpacker, &model->count);
    model->class_names = unpack_texts(unpacker, &class_count);
    if (class_count > GOSPA_MAX_CLASSES)
        fail_damaged(unpacker);
    model->class_count = (int)class_count;
}

static void unpack_process(Unpacker *unpacker, const gospa_context *context, KernelModel *model) {
    gospa_error error;
    size_t size;
    const void *bytes = unpack_room(unpacker, &size);
    check(gospa_gp_load(context, bytes, size, &model->gp, &error), &error, unpacker->path);
    gospa_gp_summary summary = gospa_gp_describe(model->gp);
    if (summary.count != model->count || summary.class_count != model->class_count ||
        unpacker->left > 0)
        fail_damaged(unpacker);
}

void *load_kernel_model(Options *options, const char *path, const void *bytes, size_t size) {
    KernelModel *model = allocate(1, sizeof *model);
    gospa_section section = {.tag = KERNEL_MODEL_TAG, .version = LAYOUT};
    gospa_error error;
    check(gospa_sections_find(bytes, size, &section, 1, &error), &error, path);
    Unpacker unpacker = {path, section.data, section.size};
    char *name = unpack_text(&unpacker);
    model->kernel = find_kernel_type(name);
    if (!model->kernel)
        fail("%s: the model is from a newer release of gospa: its kernel is '%.40s'", path, name);
    free(name);
    model->form = (unsigned)unpack_int(&unpacker, 0, GOSPA_LARGEST_FRAGMENT | GOSPA_HYDROGEN_NODES);
    model->attributes = unpack_int(&unpacker, 0, 1);
    unpack_names(&unpacker, model);
    model->domain = unpack_domain(&unpacker, model->count);
    model->term_count = unpack_int(&unpacker, 1, MOST_SETTINGS);
    for (int t = 0; t < model->term_count; t++)
        model->terms[t] = model->kernel->unpack(model->kernel, &unpacker, model->count);
    unpack_process(&unpacker, &options->context, model);
    options->hydrogens = (model->form & GOSPA_HYDROGEN_NODES) != 0;
    options->largest_fragment = (model->form & GOSPA_LARGEST_FRAGMENT) != 0;
    options->attributes = model->attributes;
    return model;
}

void free_kernel_model(void *freed) {
    KernelModel *model = freed;
    for (int t = 0; t < model->term_count; t++)
        model->kernel->release(model->terms[t]);
    gospa_gp_free(model->gp);
    free_texts(model->ids, model->count);
    free_texts(model->class_names, (size_t)model->class_count);
    free_domain(&model->domain);
    free(model);
}
