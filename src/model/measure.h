/* ---- Distances between sets of molecules, through the host's memo ----

A model keeps distances as floats, and rounds every distance so before it uses it. It then makes no
difference whether a distance was just solved, recalled by the host or read from a model's file. */
#ifndef GOSPA_MODEL_MEASURE_H
#define GOSPA_MODEL_MEASURE_H

#include "../core/container.h"
#include "set.h"

/* Enough to keep many threads busy, and the most that a kill loses. */
#define GOSPA_PAIRS_A_BLOCK 65536

/* Where row i starts in a lower triangle that is packed by rows, with its diagonal. */
GOSPA_INLINE size_t gospa_triangle(size_t i) {
    return gospa_product(i, i + 1) / 2;
}

/* Rows against columns. In a triangle the rows are the last of the columns, and a row stops short
   of its own column. */
typedef struct gospa_survey {
    const gospa_metric *metric;
    const gospa_memo *memo;
    gospa_set rows, columns;
    int is_triangle;
    float *distances; /* for a triangle, the whole of it */
} gospa_survey;

/* Gives where a row's distances go, and returns how many they are. */
GOSPA_PRIVATE size_t gospa_survey_row(const gospa_survey *survey, size_t i, float **row) {
    size_t own = survey->columns.count - survey->rows.count + i;
    *row =
        survey->distances + (survey->is_triangle ? gospa_triangle(own) : i * survey->columns.count);
    return survey->is_triangle ? own : survey->columns.count;
}

/* Marks with -1, in the block and in the results, the pairs that are to be solved. */
GOSPA_PRIVATE void gospa_recall_block(const gospa_survey *survey, double *block) {
    const gospa_memo *memo = survey->memo;
    for (size_t i = 0; i < survey->rows.count; i++, block += survey->columns.count) {
        float *row;
        size_t width = gospa_survey_row(survey, i, &row);
        memset(block, 0, survey->columns.count * sizeof *block);
        for (size_t j = 0; j < width; j++) {
            double known = !memo || !memo->recall
                               ? -1
                               : memo->recall(memo->user, survey->metric->epsilon,
                                              survey->rows.numbers[i], survey->columns.numbers[j]);
            block[j] = gospa_is_finite(known) && known >= 0 && known <= FLT_MAX ? known : -1;
            row[j] = (float)block[j];
        }
    }
}

GOSPA_PRIVATE void gospa_record_block(const gospa_survey *survey, const double *block) {
    const gospa_memo *memo = survey->memo;
    for (size_t i = 0; i < survey->rows.count; i++, block += survey->columns.count) {
        float *row;
        size_t width = gospa_survey_row(survey, i, &row);
        for (size_t j = 0; j < width; j++) {
            if (row[j] < 0 && memo && memo->record)
                memo->record(memo->user, survey->metric->epsilon, survey->rows.numbers[i],
                             survey->columns.numbers[j], block[j]);
            row[j] = (float)GOSPA_MIN(block[j], FLT_MAX);
        }
    }
}

GOSPA_PRIVATE int gospa_run_survey(gospa_call *call, const gospa_survey *whole) {
    gospa_block *mark = call->scratch.newest;
    size_t columns = whole->columns.count, rows = whole->rows.count;
    size_t step = GOSPA_MIN(GOSPA_PAIRS_A_BLOCK / (columns + 1) + 1, rows);
    double *block = GOSPA_SCRATCH(call, double, gospa_product(step, columns));
    for (size_t first = 0; block && first < rows; first += step) {
        gospa_survey part = *whole;
        gospa_table table;
        part.rows = gospa_set_slice(&whole->rows, first, GOSPA_MIN(step, rows - first));
        if (whole->is_triangle)
            part.columns.count = columns - rows + first + part.rows.count;
        else
            part.distances += first * columns;
        gospa_recall_block(&part, block);
        table = gospa_table_of(part.rows.shapes, part.rows.count, part.columns.shapes,
                               part.columns.count, block);
        if (!gospa_fill_distances(call, part.metric, &table))
            return 0;
        gospa_record_block(&part, block);
    }
    gospa_rewind(call, &call->scratch, mark);
    return !gospa_failed(call);
}

/* A row of distances to the columns for each row. It counts a step of the stage for each pair. */
GOSPA_PRIVATE int gospa_measure(gospa_call *call, const gospa_metric *metric,
                                const gospa_memo *memo, const gospa_set *rows,
                                const gospa_set *columns, float *distances) {
    gospa_survey survey = {metric, memo, *rows, *columns, 0, distances};
    return gospa_run_survey(call, &survey);
}

/* Fills a triangle of zeros whose first `known` rows are there already, as a stage of its own. */
GOSPA_PRIVATE int gospa_measure_triangle(gospa_call *call, const gospa_metric *metric,
                                         const gospa_memo *memo, const gospa_set *set, size_t known,
                                         float *triangle) {
    gospa_survey survey = {metric, memo, gospa_set_slice(set, known, set->count - known),
                           *set,   1,    triangle};
    return gospa_stage(call, "computing distances",
                       gospa_triangle(set->count) - gospa_triangle(known)) &&
           gospa_run_survey(call, &survey);
}

GOSPA_PRIVATE void gospa_put_distances(gospa_writer *writer, const float *distances, size_t count) {
    for (size_t at = 0; at < count; at++) {
        uint32_t bits;
        memcpy(&bits, &distances[at], sizeof bits);
        gospa_put_number(writer, bits, 4);
    }
}

GOSPA_PRIVATE int gospa_get_distances(gospa_reader *reader, float *distances, size_t count) {
    for (size_t at = 0; at < count; at++) {
        uint32_t bits = (uint32_t)gospa_get_number(reader, 4);
        if (bits >= 0x7f800000u)
            return gospa_damaged(reader, "a distance is negative, NaN or infinite");
        memcpy(&distances[at], &bits, sizeof bits);
    }
    return !gospa_failed(reader->call);
}

#endif /* GOSPA_MODEL_MEASURE_H */
