/* Tables, lists and their numbers: any bytes give rows or a message, and written cells read back.
 */
#define _XOPEN_SOURCE 700

#include "../../examples/cli/platform_posix.c"

#include "../../examples/cli/alloc.c"
#include "../../examples/cli/input_cells.c"
#include "../../examples/cli/messages.c"
#include "../../examples/cli/input_number.c"
#include "../../examples/cli/output.c"
#include "../../examples/cli/input_source.c"
#include "../../examples/cli/input_table.c"
#include "../../examples/cli/text.c"

static void require(int holds) {
    if (!holds)
        abort();
}

static void try_number(const char *text) {
    double value, again;
    DecimalMark mark = mark_shown(text);
    if (parse_number(text, MARK_UNKNOWN, &value))
        return;
    require(isfinite(value) && !is_missing(text, 0));
    require(!parse_number(text, mark ? mark : MARK_COMMA, &again) && again == value);
}

static void try_writing(const char *text) {
    char *written;
    size_t size;
    FILE *file = open_memstream(&written, &size);
    Source source;
    Cells cells = {0};
    fputs("first", file);
    put_text_cell(file, text);
    fputs(",last", file);
    fclose(file);
    start_source(&source, "written", fmemopen(written, size, "rb"));
    split_row(&source, 0, ',', SIZE_MAX, &cells);
    const char *cell = cell_at(&cells, 1);
    require(cells.count == 3 && *cell != '=' && *cell != '@');
    require(strcmp(cell + looks_like_formula(text), text) == 0);
    free_cells(&cells);
    close_source(&source);
    free(written);
}

static void try_markup(const char *text) {
    char *written;
    size_t size;
    FILE *file = open_memstream(&written, &size);
    put_markup(file, text);
    fclose(file);
    require(size >= strlen(text) && !strpbrk(written, "<>\"'\n"));
    free(written);
}

static void try_qualifier(const Table *table, size_t target) {
    const char *value = cell_at(&table->row, target);
    char *label = with_qualifier(cell_at(&table->row, 1), value);
    double number;
    require(strcmp(label, value) == 0 || parse_number(label, MARK_POINT, &number));
    require(qualifies(cell_at(&table->header, 1), "standard y") <= sizeof "standardy");
    free(label);
}

static void read_rows(Source *source, int is_list) {
    Column columns[] = {{.name = "smiles", .may_be_part = 1},
                        {.name = "id", .is_optional = 1},
                        {.name = is_list ? NULL : "y"}};
    Table table;
    char *message = open_table(&table, source, is_list, columns, COUNT_OF(columns));
    for (size_t line = 0; !message && next_row(&table); line = table.line) {
        require(table.line > line && columns[0].index < table.header.count);
        free(row_fault(&table));
        try_number(cell_at(&table.row, columns[2].index));
        if (table.rows >= 4)
            continue;
        try_writing(cell_at(&table.row, columns[0].index));
        try_markup(cell_at(&table.row, columns[0].index));
        try_qualifier(&table, columns[2].index);
    }
    free(message);
    close_table(&table);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    for (int is_list = 0; size > 0 && is_list < 2; is_list++) {
        Source source;
        if (!start_source(&source, "input", fmemopen((void *)bytes, size, "rb")))
            read_rows(&source, is_list);
        close_source(&source);
    }
    return 0;
}
