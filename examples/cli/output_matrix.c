#include "output_matrix.h"

#include "alloc.h"
#include "bytes.h"
#include "input_number.h"
#include "reals.h"
#include "input_targets.h"

#define NPY_HEAD_BYTES 128 /* a multiple of 64, as NumPy pads it */

static double next_cell(const Record *row, const Record *column, const double **values) {
    return row->fault || column->fault ? NAN : *(*values)++;
}

void write_csv_matrix(const Output *output, const Dataset *rows, const Dataset *columns,
                      const double *values) {
    fputs("id", output->file);
    for (size_t j = 0; j < columns->count; j++)
        put_text_cell(output->file, columns->records[j].id);
    putc('\n', output->file);
    for (const Record *row = rows->records; row < rows->records + rows->count; row++) {
        put_text(output->file, row->id);
        for (size_t j = 0; j < columns->count; j++)
            put_number_cell(output->file, next_cell(row, &columns->records[j], &values),
                            DISTANCE_DIGITS);
        putc('\n', output->file);
        check_output(output);
    }
}

void write_npy_matrix(const Output *output, const Dataset *rows, const Dataset *columns,
                      const double *values) {
    static const unsigned char start[] = {0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, NPY_HEAD_BYTES - 10,
                                          0};
    char *about = format_text("{'descr': '<f8', 'fortran_order': False, 'shape': (%zu, %zu), }",
                              rows->count, columns->count);
    unsigned char *bytes = allocate(columns->count, 8);
    fwrite(start, 1, sizeof start, output->file);
    fprintf(output->file, "%-*s\n", (int)(NPY_HEAD_BYTES - sizeof start - 1), about);
    for (const Record *row = rows->records; row < rows->records + rows->count; row++) {
        for (size_t j = 0; j < columns->count; j++)
            store_number(bytes + 8 * j, bits_of(next_cell(row, &columns->records[j], &values)), 8);
        fwrite(bytes, 8, columns->count, output->file);
        check_output(output);
    }
    free(bytes);
    free(about);
}

static int classes_are_numbers(const Dataset *data) {
    double value;
    for (int i = 0; i < data->class_count; i++)
        if (parse_number(data->class_names[i], MARK_POINT, &value))
            return 0;
    return 1;
}

static double libsvm_label(const Record *record, const Dataset *training, int as_written) {
    double label = 0;
    if (is_nan(record->value))
        return 0;
    if (training->class_count == 0)
        return record->value;
    if (as_written && !parse_number(record->label, MARK_POINT, &label))
        return label;
    return find_class(training, record->label) + 1;
}

void write_libsvm_matrix(const Output *output, const Dataset *rows, const Dataset *columns,
                         const double *values) {
    int as_written = classes_are_numbers(columns);
    for (int i = 0; !as_written && i < columns->class_count; i++)
        note("label %d is the class '%s'", i + 1, columns->class_names[i]);
    for (size_t i = 0; i < rows->count; i++) {
        put_number(output->file, libsvm_label(&rows->records[i], columns, as_written),
                   DISTANCE_DIGITS);
        fprintf(output->file, " 0:%zu", i + 1);
        for (size_t j = 0; j < columns->count; j++) {
            fprintf(output->file, " %zu:", j + 1);
            put_number(output->file, *values++, DISTANCE_DIGITS);
        }
        putc('\n', output->file);
        check_output(output);
    }
}
