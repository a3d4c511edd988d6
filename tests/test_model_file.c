/* A model's file: what it keeps, and what becomes of a damaged one. */
#include "model_data.h"

static samples *made;

static gospa_status try_load(const void *bytes, size_t size, gospa_error *error) {
    gospa_model *model = (gospa_model *)(void *)made;
    gospa_status status = gospa_model_load(NULL, bytes, size, &model, error);
    CHECK((status == GOSPA_OK) == (model != NULL));
    if (model) {
        gospa_prediction got;
        if (gospa_model_predict(NULL, model, made->molecules + 9, 1, NULL, &got, NULL) == GOSPA_OK)
            CHECK(isfinite(got.mean) && isfinite(got.sd) && isfinite(got.probability));
    }
    gospa_model_free(model);
    return status;
}

/* The file of a small model, and its two sections. The caller frees it. */
static unsigned char *small_file(gospa_section *sections, size_t *size) {
    gospa_model *model = fitted(values_of(made, 0, 3), quick_options(GOSPA_KERNEL_HYBRID));
    unsigned char *bytes = saved(model, size);
    memset(sections, 0, 2 * sizeof *sections);
    sections[0].tag = "MODL";
    sections[1].tag = "FULL";
    sections[0].version = sections[1].version = 1;
    CHECK(!gospa_sections_find(bytes, *size, sections, 2, NULL) && sections[1].data);
    gospa_model_free(model);
    return bytes;
}

static gospa_status try_sections(const gospa_section *sections, size_t count, gospa_error *error) {
    static unsigned char bytes[4096];
    size_t size = gospa_sections_save(sections, count, bytes, sizeof bytes);
    return CHECK(size <= sizeof bytes) ? try_load(bytes, size, error) : GOSPA_OK;
}

static void a_loaded_model_is_the_saved_one(void) {
    for (int k = 0; k < 6; k++) {
        gospa_measurements (*part)(const samples *, size_t, size_t) =
            k < 3 ? values_of : classes_of;
        gospa_fit_options options = quick_options((gospa_kernel)(k % 3));
        gospa_measurements more = part(made, 20, 2);
        gospa_model *models[2], *grown[2];
        unsigned char *files[2];
        size_t sizes[2];
        options.form = k == 0 ? GOSPA_HYDROGEN_NODES : 0;
        options.power = k == 1 ? 0.5 : 1;
        models[0] = fitted(part(made, 0, 20), options);
        files[0] = saved(models[0], &sizes[0]);
        CHECK(!gospa_model_load(NULL, files[0], sizes[0], &models[1], NULL));
        files[1] = saved(models[1], &sizes[1]);
        CHECK(sizes[0] == sizes[1] && memcmp(files[0], files[1], sizes[0]) == 0);
        CHECK(predict_alike(models[0], models[1], made));
        CHECK(same_prediction(gospa_model_molecule(models[0], 7).left_out,
                              gospa_model_molecule(models[1], 7).left_out));
        for (int side = 0; side < 2; side++) {
            free(files[side]);
            CHECK(!gospa_model_update(NULL, models[side], &more, GOSPA_REFIT, &grown[side], NULL));
            gospa_model_free(models[side]);
        }
        CHECK(predict_alike(grown[0], grown[1], made));
        gospa_model_free(grown[0]);
        gospa_model_free(grown[1]);
    }
}

static void every_cut_and_every_changed_byte_is_refused(void) {
    gospa_section sections[2];
    gospa_error error;
    size_t size;
    unsigned char *bytes = small_file(sections, &size);
    for (size_t at = 0; at < size; at++) {
        CHECK(try_load(bytes, at, &error) == GOSPA_ERROR_FORMAT);
        CHECK(at == 0 || strstr(error.message, "cut short"));
        bytes[at] ^= 16;
        CHECK(try_load(bytes, size, &error) == GOSPA_ERROR_FORMAT);
        bytes[at] ^= 16;
    }
    CHECK(try_load(bytes, size, NULL) == GOSPA_OK);
    CHECK(gospa_model_load(NULL, bytes, size, NULL, NULL) == GOSPA_ERROR_ARGUMENT);
    CHECK(gospa_model_save(NULL, bytes, size) == 0);
    free(bytes);
}

static void newer_and_missing_sections_are_named(void) {
    gospa_section sections[3] = {{0}, {0}, {"note", 7, "text", 4, {0}}};
    gospa_error error;
    size_t size;
    unsigned char *bytes = small_file(sections, &size);
    CHECK(try_sections(sections, 3, &error) == GOSPA_OK);
    CHECK(try_sections(sections, 1, &error) && strstr(error.message, "section is missing"));
    CHECK(try_sections(sections + 1, 2, &error) && strstr(error.message, "holds no model"));
    for (int k = 0; k < 2; k++) {
        sections[k].version++;
        CHECK(try_sections(sections, 2, &error) == GOSPA_ERROR_UNSUPPORTED &&
              strstr(error.message, "newer release"));
        sections[k].version--;
    }
    free(bytes);
}

/* Such a file may still be a model, but then it predicts numbers. */
static void damage_behind_a_sound_checksum_does_no_harm(void) {
    gospa_section sections[2];
    size_t size, refused = 0;
    unsigned char *bytes = small_file(sections, &size);
    for (size_t at = 0; at < size; at++) {
        unsigned char kept = bytes[at];
        bytes[at] = at % 2 ? 0x7f : 0xff;
        refused += try_sections(sections, 2, NULL) != GOSPA_OK;
        bytes[at] = kept;
    }
    CHECK(refused > size / 4);
    for (int k = 0; k < 2; k++) {
        size_t whole = sections[k].size;
        for (sections[k].size = 0; sections[k].size < whole; sections[k].size++)
            CHECK(try_sections(sections, 2, NULL) == GOSPA_ERROR_FORMAT);
    }
    free(bytes);
}

static gospa_status load(const gospa_context *context, void *data) {
    const gospa_section *file = (const gospa_section *)data;
    gospa_model *model;
    gospa_status status = gospa_model_load(context, file->data, file->size, &model, NULL);
    gospa_model_free(model);
    return status;
}

static void interruptions_leave_nothing(void) {
    gospa_section sections[2], file = {0};
    unsigned char *bytes = small_file(sections, &file.size);
    file.data = bytes;
    check_every_interruption(load, &file);
    free(bytes);
}

int main(void) {
    made = make_samples(40, 0.1);
    RUN(a_loaded_model_is_the_saved_one);
    RUN(every_cut_and_every_changed_byte_is_refused);
    RUN(newer_and_missing_sections_are_named);
    RUN(damage_behind_a_sound_checksum_does_no_harm);
    RUN(interruptions_leave_nothing);
    free_samples(made);
    return check_exit_status();
}
