/* Splitting one row of delimited text into cells. */
#ifndef INPUT_CELLS_H
#define INPUT_CELLS_H

#include "input_source.h"

#define MOST_LINES_IN_ROW 1000

/* Beside ',', ';' and '\t', the separator may be one of these. */
#define NO_SEPARATOR (-2)
#define BLANKS (-3) /* as in a .smi list: no quotes, and a CXSMILES tail stays in its cell */

/* Starts as all zeros, and is reused for each row. */
typedef struct Cells {
    size_t count;
    size_t *starts, start_capacity;
    char *text;
    size_t size, text_capacity;
} Cells;

/* Splits the row that starts at an offset into the unread text, and returns the next row's offset.
   With BLANKS, the last of `most` cells takes the rest of the line. */
size_t split_row(Source *source, size_t offset, int separator, size_t most, Cells *cells);

/* Unquoted and trimmed. A cell beyond the row's end is empty. */
const char *cell_at(const Cells *cells, size_t index);

/* The count, without the empty cells at the end. */
size_t filled_width(const Cells *cells);

void free_cells(Cells *cells);

#endif
