/* Tables and .smi lists as people save them, read a row at a time. */
#ifndef INPUT_TABLE_H
#define INPUT_TABLE_H

#include "input_cells.h"

#define MOST_LINES_ABOVE_HEADER 100
#define NO_COLUMN ((size_t)-1)

/* A column to find by its name, in any letter case. */
typedef struct Column {
    const char *name;   /* null if it is not wanted */
    const char *option; /* the one that names it, for messages; may be null */
    int is_optional;
    int may_be_part; /* of a longer name, as in "Canonical SMILES", if no name is just this */
    size_t index;    /* the result */
} Column;

typedef struct Table {
    Source *source;
    int separator;
    int is_list;
    Cells header, row;
    size_t width; /* the most cells that a row may have */
    size_t rows;  /* read so far */
    size_t line;  /* of the current row */
} Table;

/* Finds the header: the first row that holds the columns, under whichever separator. The first
   column is the one that marks a header. A list may have none: it then has the columns "smiles" and
   "id". Returns null, or a message that the caller frees. Close the table in either case. */
char *open_table(Table *table, Source *source, int is_list, Column *columns, size_t count);
void close_table(Table *table);

/* The cells in the row that open_table would take for a table's header; 0 if no row holds the first
   column. It consumes nothing. */
size_t header_width(Source *source, Column *columns, size_t count);

/* Moves to the next row that is not blank, or returns 0. */
int next_row(Table *table);

/* Null, or why the current row's cells cannot be trusted to lie in their columns. The caller frees
   it. */
char *row_fault(const Table *table);

#endif
