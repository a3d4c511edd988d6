#include "input_table.h"

#include "alloc.h"
#include "text.h"

#include <string.h>

/* All that lies above a header is held at once, so the search ends early among very long rows. */
#define MOST_BYTES_ABOVE_HEADER ((size_t)1 << 20)

typedef enum Match {
    NO_MATCH,
    PART_OF_NAME,
    OTHER_GAPS,
    OTHER_CASE,
    SAME_NAME
} Match;

/* What a row holds, in rising order of its claim to be the header. The key is the first column. */
enum {
    KEY_IN_PART = 1,
    KEY_WHOLE = 2,
    ALL_COLUMNS = 4
};

/* A row and a separator that might be the header's. */
typedef struct Candidate {
    size_t offset;
    int separator;
    int rank;
    size_t width;
} Candidate;

/* A list's header may be written as a comment: "#SMILES". */
static Match match_name(const char *name, const Column *column) {
    if (strcmp(name, column->name) == 0)
        return SAME_NAME;
    if (same_word(name, column->name) || (*name == '#' && same_word(name + 1, column->name)))
        return OTHER_CASE;
    if (same_name(name, column->name))
        return OTHER_GAPS;
    return column->may_be_part && contains_word(name, column->name) ? PART_OF_NAME : NO_MATCH;
}

/* Sets the column's index to its best match, and counts the names that match as well. */
static Match find_column(const Cells *header, Column *column, size_t *ties) {
    Match best = NO_MATCH;
    column->index = NO_COLUMN;
    *ties = 0;
    for (size_t i = 0; column->name && i < header->count; i++) {
        Match match = match_name(cell_at(header, i), column);
        if (match > best) {
            best = match;
            column->index = i;
            *ties = 0;
        } else if (match == best && match != NO_MATCH) {
            ++*ties;
        }
    }
    return best;
}

static int is_comment(const Cells *row) {
    return cell_at(row, 0)[0] == '#';
}

/* A code fence comes along when a table is copied from a page. */
static int is_blank(const Cells *row) {
    size_t width = filled_width(row);
    return width == 0 || (width == 1 && starts_with(cell_at(row, 0), "```"));
}

static Candidate try_header(Table *table, size_t offset, int separator, Column *columns,
                            size_t count) {
    Cells *row = &table->row;
    size_t ties;
    split_row(table->source, offset, separator, SIZE_MAX, row);
    Match key = find_column(row, &columns[0], &ties);
    int rank = key == NO_MATCH ? 0 : ALL_COLUMNS | (key == PART_OF_NAME ? KEY_IN_PART : KEY_WHOLE);
    for (size_t i = 1; i < count; i++)
        if (columns[i].name && !columns[i].is_optional && !find_column(row, &columns[i], &ties))
            rank &= ~ALL_COLUMNS;
    return (Candidate){offset, separator, rank, is_blank(row) ? 0 : filled_width(row)};
}

/* Of rows that rank alike the widest wins, as a title is narrower than a header. */
static Candidate better(Candidate old, Candidate next) {
    return next.rank > old.rank || (next.rank == old.rank && next.width > old.width) ? next : old;
}

/* A row of bare separators has width 0. */
static Candidate try_separators(Table *table, size_t offset, Column *columns, size_t count) {
    Candidate best = try_header(table, offset, NO_SEPARATOR, columns, count);
    for (const char *separator = "\t;,"; *separator && best.width > 0; separator++) {
        Candidate next = try_header(table, offset, *separator, columns, count);
        best = next.width == 0 ? next : better(best, next);
    }
    return best;
}

/* A row that holds every column may yet be a title, such as "SMILES, with names", so the one after
   it is tried too. If none holds the key, it gives the first with several cells, for the message.
 */
static Candidate find_table_header(Table *table, Column *columns, size_t count) {
    Candidate best = {0};
    size_t offset = 0;
    for (int line = 0, is_last = 0;
         line <= MOST_LINES_ABOVE_HEADER && offset <= MOST_BYTES_ABOVE_HEADER && !is_last;
         line++, offset = next_line(table->source, offset)) {
        Candidate next = try_separators(table, offset, columns, count);
        is_last = best.rank == (ALL_COLUMNS | KEY_WHOLE) && next.width > 0;
        if (next.rank > 0 || best.width < 2)
            best = better(best, next);
    }
    return best;
}

size_t header_width(Source *source, Column *columns, size_t count) {
    Table table = {.source = source};
    Candidate header = find_table_header(&table, columns, count);
    close_table(&table);
    return header.rank > 0 ? header.width : 0;
}

/* Only a list's first line can be its header, and not just for a name that has "smiles" in it. */
static Candidate find_list_header(Table *table, Column *columns, size_t count) {
    size_t offset = 0;
    for (int line = 0; line <= MOST_LINES_ABOVE_HEADER;
         line++, offset = next_line(table->source, offset)) {
        Candidate words = try_header(table, offset, BLANKS, columns, count);
        int leads = columns[0].index == 0;
        if (words.width == 0 || (is_comment(&table->row) && !leads))
            continue;
        Candidate cells = try_separators(table, offset, columns, count);
        if (cells.width > 1 && (leads || cells.rank & KEY_WHOLE))
            return cells;
        if (leads)
            return words;
        break;
    }
    return (Candidate){0};
}

static char *list_names(const Cells *header) {
    char *list = NULL;
    for (size_t i = 0; i < header->count && i <= MOST_NAMES_LISTED; i++)
        if (*cell_at(header, i))
            list = append_name(list, i < MOST_NAMES_LISTED ? cell_at(header, i) : "...");
    return list ? list : copy_text("none");
}

static char *locate_column(const Table *table, Column *column) {
    size_t ties;
    Match match = find_column(&table->header, column, &ties);
    if (!column->name || (match ? ties == 0 : column->is_optional))
        return NULL;
    char *names = list_names(&table->header);
    char *message = format_text("%s has %s column named '%s'%s%s. Its columns are: %s",
                                table->source->name, match ? "more than one" : "no", column->name,
                                column->option ? "; name one with " : "",
                                column->option ? column->option : "", names);
    free(names);
    return message;
}

static void give_list_header(Cells *header) {
    static const char names[] = "smiles\0id";
    header->text = copy_span(names, sizeof names);
    header->starts = allocate(2, sizeof(size_t));
    header->starts[1] = sizeof "smiles";
    header->count = 2;
}

char *open_table(Table *table, Source *source, int is_list, Column *columns, size_t count) {
    *table = (Table){.source = source, .is_list = is_list};
    Candidate header = is_list ? find_list_header(table, columns, count)
                               : find_table_header(table, columns, count);
    if (is_list && header.rank == 0) {
        table->separator = BLANKS;
        give_list_header(&table->header);
    } else if (header.width == 0) {
        return format_text(peek(source, MOST_LINES_ABOVE_HEADER) == EOF
                               ? "%s is empty"
                               : "%s has only blank rows where its header should be",
                           source->name);
    } else {
        table->separator = header.separator;
        consume(source,
                split_row(source, header.offset, header.separator, SIZE_MAX, &table->header));
    }
    table->width = table->header.count;
    char *message = NULL;
    for (size_t i = 0; i < count && !message; i++)
        message = locate_column(table, &columns[i]);
    return message;
}

void close_table(Table *table) {
    free_cells(&table->header);
    free_cells(&table->row);
}

int next_row(Table *table) {
    Source *source = table->source;
    do {
        if (peek(source, 0) == EOF)
            return 0;
        table->line = source->line;
        consume(source, split_row(source, 0, table->separator, table->header.count, &table->row));
    } while (is_blank(&table->row) || (table->is_list && is_comment(&table->row)));

    /* Some programs end every row but the header with a separator. */
    if (table->rows++ == 0 && table->row.count > table->width &&
        filled_width(&table->row) <= table->width)
        table->width = table->row.count;
    return 1;
}

char *row_fault(const Table *table) {
    if (table->row.count <= table->width && filled_width(&table->row) <= table->header.count)
        return NULL;
    return format_text("%zu cells under a header of %zu: a cell that holds the separator needs "
                       "quotes",
                       table->row.count, table->header.count);
}
