/* ---- A fitted object as a file: one section, MLGK, whose layout is in docs/formats.md ---- */
#ifndef GOSPA_MLG_STORE_H
#define GOSPA_MLG_STORE_H

#include "../core/container.h"
#include "object.h"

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
