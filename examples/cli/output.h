/* Where results go, and the cells of a CSV file. */
#ifndef OUTPUT_H
#define OUTPUT_H

#include <stdio.h>

typedef struct Output {
    FILE *file;
    const char *name;
    int is_draft;
} Output;

/* Null or "-" is standard output. A file appears, whole, only when it is closed; so open it before
   long work, to learn at once whether it can be written. */
Output open_output(const char *path);

/* The same, but it refuses a terminal. */
Output open_binary_output(const char *path);

/* Fails if a write has. */
void check_output(const Output *output);
void close_output(Output *output);

/* A user's text, quoted where needed, and led by an apostrophe if a spreadsheet would run it. */
void put_text(FILE *file, const char *text);

/* A user's text inside HTML or SVG, or one of their attributes. */
void put_markup(FILE *file, const char *text);

/* As printf's %.*g, but several times faster. */
void put_number(FILE *file, double value, int digits);

/* These start with the comma. NaN is an empty cell. */
void put_text_cell(FILE *file, const char *text);
void put_number_cell(FILE *file, double value, int digits);
void put_bound_cell(FILE *file, double value, int upward); /* rounded outward */
void put_empty_cells(FILE *file, int count);

#define DISTANCE_DIGITS 12
#define PREDICTION_DIGITS 10
#define SCORE_DIGITS 6

#endif
