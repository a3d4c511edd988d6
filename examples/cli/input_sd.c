#include "input_sd.h"

#include "alloc.h"
#include "input_number.h"
#include "text.h"

#include <string.h>

#define COUNTS_LINE 4

int is_sd_file(Source *source) {
    static const char *const endings[] = {".sdf", ".sd", ".mol", ".mdl"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (ends_with(source->name, endings[i]))
            return 1;
    size_t size = 0;
    for (int line = 0; line < COUNTS_LINE; line++)
        size = next_line(source, size);
    char *head = copy_span(source->buffer + source->start, size);
    int is_tagged = ends_with(trim(head), " V2000") || ends_with(head, " V3000");
    free(head);
    return is_tagged;
}

/* The text in hand doubles with each try, so that a long record takes linear time. */
static size_t next_record_size(Source *source) {
    for (size_t wanted = 1;;) {
        size_t held = look_ahead(source, wanted);
        size_t size = gospa_sd_record_size(source->buffer + source->start, held, held < wanted);
        if (size > 0 || held < wanted)
            return size;
        wanted = 2 * held <= MOST_RECORD_BYTES ? 2 * held
                 : held < MOST_RECORD_BYTES    ? MOST_RECORD_BYTES
                                               : held + 1;
    }
}

static char *copy_of(gospa_text text) {
    return text.size ? copy_span(text.start, text.size) : copy_text("");
}

static void read_fields(SdFile *file, const char *text, size_t size) {
    file->field_count = gospa_sd_fields(text, size, NULL, 0);
    file->fields =
        grow(file->fields, &file->field_capacity, file->field_count, sizeof *file->fields);
    gospa_sd_fields(text, size, file->fields, file->field_count);
    if (file->field_names)
        return;
    for (size_t i = 0; i < file->field_count && i < MOST_NAMES_LISTED; i++) {
        char *name = copy_of(file->fields[i].name);
        file->field_names = append_name(file->field_names, name);
        free(name);
    }
}

static size_t names(const char *name, const char *wanted) {
    return strcmp(name, wanted) == 0 ? 2 : (size_t)same_name(name, wanted);
}

/* The value of the first field whose name matches best, or null. */
static char *field_value(const SdFile *file, const char *wanted,
                         size_t (*match)(const char *name, const char *wanted)) {
    const gospa_sd_field *found = NULL;
    for (size_t i = 0, best = 0; wanted && i < file->field_count; i++) {
        char *name = copy_of(file->fields[i].name);
        size_t closeness = match(name, wanted);
        if (closeness > best) {
            best = closeness;
            found = &file->fields[i];
        }
        free(name);
    }
    return found ? copy_of(found->value) : NULL;
}

static char *read_label(const SdFile *file, const Options *options) {
    char *value = field_value(file, options->target, names);
    char *qualifier =
        value && !options->classify ? field_value(file, options->target, qualifies) : NULL;
    if (!qualifier)
        return value;
    char *label = with_qualifier(qualifier, value);
    free(qualifier);
    free(value);
    return label;
}

int read_sd_record(SdFile *file, const Options *options, Record *record) {
    Source *source = file->source;
    size_t size = next_record_size(source);
    const char *text = source->buffer + source->start;
    gospa_error error;
    if (size == 0)
        return 0;
    record->line = source->line;
    read_fields(file, text, size);
    record->id =
        options->id ? field_value(file, options->id, names) : copy_of(gospa_sd_title(text, size));
    record->smiles = field_value(file, options->smiles ? options->smiles : "smiles", names);
    record->label = read_label(file, options);
    file->has_id |= record->id != NULL;
    file->has_target |= record->label != NULL;
    if (gospa_molecule_from_molfile(NULL, text, size, &record->molecule, &error) != GOSPA_OK) {
        record->fault = copy_text(error.message);
        record->line += error.line ? error.line - 1 : 0;
    }
    consume(source, size);
    return 1;
}

void close_sd_file(SdFile *file, const Options *options) {
    const char *absent = options->target && !file->has_target ? options->target
                         : options->id && !file->has_id       ? options->id
                                                              : NULL;
    if (absent)
        fail("%s has no data field named '%s'. Its fields are: %s", file->source->name, absent,
             file->field_names ? file->field_names : "none");
    free(file->fields);
    free(file->field_names);
}
