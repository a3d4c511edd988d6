/* The program's numbers and its table of distances, against plain versions of each. */
#define _XOPEN_SOURCE 700

#include "../examples/cli/platform_posix.c"
#include "../examples/cli/platform_windows.c"

#include "../examples/cli/alloc.c"
#include "../examples/cli/kept_table.c"
#include "../examples/cli/messages.c"
#include "../examples/cli/input_number.c"
#include "../examples/cli/output.c"
#include "../examples/cli/text.c"

#include "check.h"

#define VALUE_COUNT 20000

/* Of every size, and often just beside a short decimal or a power of ten. */
static double awkward_value(uint64_t *state) {
    double value = random_int(state, 0, 3) ? random_unit(state) : 1;
    if (random_int(state, 0, 1)) {
        double scale = pow(10, random_int(state, 1, 13));
        value = floor(value * scale) / scale + random_int(state, -1, 1) * 0.5 / scale;
    }
    value *= pow(10, random_int(state, -7, 14)) * (1 + random_int(state, -2, 2) * 2.3e-16);
    return value == 0 ? 0 : random_int(state, 0, 3) ? value : -value;
}

/* Windows' tmpfile wants the root folder. */
static const char *scratch_path(void) {
    static char path[4096];
    snprintf(path, sizeof path, "%s/cli-parts.txt", getenv("BUILD") ? getenv("BUILD") : ".");
    return path;
}

static FILE *open_scratch(void) {
    FILE *file = fopen(scratch_path(), "w+b");
    if (!file)
        fail("cannot write %s", scratch_path());
    return file;
}

static void close_scratch(FILE *file) {
    fclose(file);
    remove(scratch_path());
}

static void numbers_are_printed_as_printf_does_and_bounds_outward(void) {
    FILE *file = open_scratch();
    uint64_t state = 1;
    for (int i = 0; i < VALUE_COUNT; i++) {
        double value = awkward_value(&state);
        put_number(file, value, 6 + i % 7);
        put_bound_cell(file, fabs(value), 0);
        put_bound_cell(file, fabs(value), 1);
        putc('\n', file);
    }
    rewind(file);
    state = 1;
    for (int i = 0; i < VALUE_COUNT; i++) {
        char line[128] = "", expected[64], *end;
        double value = awkward_value(&state);
        int length = snprintf(expected, sizeof expected, "%.*g,", 6 + i % 7, value);
        if (!CHECK(fgets(line, sizeof line, file) && starts_with(line, expected)))
            break;
        double lower = strtod(line + length, &end), upper = strtod(end + 1, NULL);
        CHECK(lower <= fabs(value) && fabs(value) <= upper && upper - lower <= 2e-11 * upper);
    }
    close_scratch(file);
}

static void numbers_are_read_as_they_are_meant(void) {
    static const struct {
        const char *text;
        double value; /* NaN if it is refused */
    } cases[] = {{"12", 12},
                 {"-.5", -0.5},
                 {",5", 0.5},
                 {"0,123", 0.123},
                 {"1234,567", 1234.567},
                 {"1,2345", 1.2345},
                 {"1,234,567", 1234567},
                 {"1.234.567,5", 1234567.5},
                 {"1'234.5", 1234.5},
                 {"1\xc2\xa0"
                  "234,5",
                  1234.5},
                 {"1,5E-3", 0.0015},
                 {"1e\xe2\x88\x92"
                  "2",
                  0.01},
                 {"\xef\xbc\x8d\xef\xbc\x99\xef\xbc\x8e\xef\xbc\x95", -9.5},
                 {"1,234", NAN},
                 {"1,23,4", NAN},
                 {"1.2.3", NAN},
                 {"1 2", NAN},
                 {"1,234.5,6", NAN},
                 {"5-", NAN},
                 {"--5", NAN},
                 {"1e", NAN},
                 {"e5", NAN},
                 {"50%", NAN},
                 {"+", NAN},
                 {"2020-01-02", NAN}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        double value = 0;
        const char *cause = parse_number(cases[i].text, MARK_UNKNOWN, &value);
        check_that(is_nan(cases[i].value) ? cause != NULL : !cause && value == cases[i].value,
                   cases[i].text, __FILE__, __LINE__);
    }
}

static void markup_is_always_sound_utf8(void) {
    static const char *const cases[][2] = {
        {"a<'\n", "a&#60;&#39; "},
        {"\xce\xb2\xe5\x88\x86\xf0\x9f\xa7\xaa", "\xce\xb2\xe5\x88\x86\xf0\x9f\xa7\xaa"},
        {"\xe9<", "&#65533;&#60;"},                   /* Latin-1 */
        {"\xc0\xbc", "&#65533;&#65533;"},             /* longer than it need be */
        {"\xed\xa0\x80", "&#65533;&#65533;&#65533;"}, /* half of a surrogate pair */
        {"\xe5\x88", "&#65533;&#65533;"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char written[64] = "";
        FILE *file = open_scratch();
        put_markup(file, cases[i][0]);
        rewind(file);
        CHECK(fgets(written, sizeof written, file) && strcmp(written, cases[i][1]) == 0);
        close_scratch(file);
    }
}

static void the_table_of_distances_is_a_matrix(void) {
    enum {
        COUNT = 300,
        LOWER = 200
    };
    static double plain[2][COUNT][LOWER]; /* 1 more than the distance, or 0 */
    KeptTable table = {.lower_count = LOWER, .count = COUNT};
    uint64_t state = 2;
    for (int i = 0; i < 30000; i++) {
        int layer = i % 5 == 0, lower = random_int(&state, 0, LOWER - 1);
        int higher = random_int(&state, lower, COUNT - 1);
        store_distance(&table, layer, (size_t)(i % 2 ? lower : higher),
                       (size_t)(i % 2 ? higher : lower), i % 100);
        plain[layer][higher][lower] = i % 100 + 1;
    }
    for (int layer = 0; layer < 2; layer++)
        for (size_t lower = 0; lower < LOWER; lower++)
            for (size_t higher = lower; higher < COUNT; higher++)
                CHECK(look_up_distance(&table, layer, lower, higher) ==
                      plain[layer][higher][lower] - 1);
    CHECK(look_up_distance(&table, 0.5, 0, 1) == -1);
    free_kept_table(&table);
}

int main(void) {
    RUN(numbers_are_printed_as_printf_does_and_bounds_outward);
    RUN(numbers_are_read_as_they_are_meant);
    RUN(markup_is_always_sound_utf8);
    RUN(the_table_of_distances_is_a_matrix);
    return check_exit_status();
}
