/* The records of a MOL or SD file. */
#ifndef INPUT_SD_H
#define INPUT_SD_H

#include "dataset.h"
#include "options.h"
#include "input_source.h"

typedef struct SdFile {
    Source *source;
    gospa_sd_field *fields; /* of the current record */
    size_t field_count, field_capacity;
    char *field_names; /* of the first record that has any, for messages */
    int has_target, has_id;
} SdFile;

/* By the name's ending, or by a version tag among the first lines. */
int is_sd_file(Source *source);

/* Fills the record's line, texts and molecule or fault. Returns 0 at the end. */
int read_sd_record(SdFile *file, const Options *options, Record *record);

/* Fails if no record had a field that the options name. */
void close_sd_file(SdFile *file, const Options *options);

#endif
