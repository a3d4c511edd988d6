/* ---- The public Gaussian process's file. docs/formats.md gives the layout. ---- */
#ifndef GOSPA_GP_BARE_STORE_H
#define GOSPA_GP_BARE_STORE_H

#include "bare.h"

#define GOSPA_GP_TAG "GAUS"

GOSPA_API size_t gospa_gp_save(const gospa_gp *gp, void *buffer, size_t capacity) {
    gospa_writer writer = gospa_begin_file(buffer, capacity);
    if (gp) {
        size_t head = gospa_begin_section(&writer, GOSPA_GP_TAG, 1);
        gospa_put_int(&writer, (int)gp->term_count);
        for (size_t t = 0; t < gp->term_count; t++) {
            gospa_put_doubles(&writer, gp->weights + t, 1);
            gospa_put_doubles(&writer, gp->lengths + t, 1);
            gospa_put_int(&writer, gp->unit_diagonal[t]);
        }
        gospa_put_posterior(&writer, &gp->posterior);
        gospa_end_section(&writer, head);
    }
    return gospa_end_file(&writer);
}

GOSPA_PRIVATE int gospa_gp_read(gospa_call *call, const void *bytes, size_t size, gospa_gp *gp) {
    gospa_reader file, reader;
    if (!gospa_open_file(call, bytes, size, &file))
        return 0;
    if (!gospa_find_section(file, GOSPA_GP_TAG, 1, &reader))
        return gospa_fail(call, GOSPA_ERROR_FORMAT, "the file holds no bare Gaussian process");
    gp->term_count = (size_t)gospa_get_int(&reader, 1, GOSPA_MAX_TERMS);
    for (size_t t = 0; t < gp->term_count; t++) {
        gospa_get_doubles(&reader, gp->weights + t, 1);
        gospa_get_doubles(&reader, gp->lengths + t, 1);
        gp->unit_diagonal[t] = gospa_get_int(&reader, 0, 1);
        if (gp->weights[t] < 0 || gp->lengths[t] < 0)
            return gospa_damaged(&reader, "a weight or a length is negative");
    }
    return gospa_get_posterior(&reader, &gp->arena, &gp->posterior);
}

GOSPA_API gospa_status gospa_gp_load(const gospa_context *context, const void *bytes, size_t size,
                                     gospa_gp **gp, gospa_error *error) {
    gospa_call call;
    gospa_gp *made;
    gospa_begin(&call, context, error);
    made = gospa_gp_begin(&call, gp);
    if (made)
        gospa_gp_read(&call, bytes, size, made);
    return gospa_gp_end(&call, gp);
}

#endif /* GOSPA_GP_BARE_STORE_H */
