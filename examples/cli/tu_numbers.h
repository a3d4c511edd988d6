/* One file of a TU folder as rows of numbers. Blank lines are skipped: every count is checked
   against another file, so one that stood for a missing value is noticed. */
#ifndef TU_NUMBERS_H
#define TU_NUMBERS_H

#include "messages.h"
#include "tu_parse.h"

/* A place in a file, and the set that is told of its faults. */
typedef struct TuLines {
    TuSet *set;
    TuFile file;
    const char *at, *end;
    size_t line;
} TuLines;

/* Starts as all zeros. Whole numbers are exact as doubles. The caller frees the values. */
typedef struct TuNumbers {
    double *values;
    size_t rows, columns, capacity;
} TuNumbers;

TuLines open_tu_lines(TuSet *set, const TuText *texts, TuFile file);

/* `columns` whole numbers a line or, if it is 0, as many real ones as the first line has. */
int read_tu_numbers(TuLines lines, size_t columns, TuNumbers *numbers);

/* The file at a row, or just after its last one, to be blamed. */
TuLines at_tu_row(TuLines lines, size_t row);

/* Sets the fault, and returns 0. */
LIKE_PRINTF(2) int refuse_tu(const TuLines *lines, const char *format, ...);

#endif
