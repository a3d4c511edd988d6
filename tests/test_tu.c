/* The program's parser of the TU graph format. */
#include "check.h"

/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "../examples/cli/alloc.c"
#include "../examples/cli/messages.c"
#include "../examples/cli/tu_numbers.c"
#include "../examples/cli/tu_parse.c"
/* NOLINTEND(bugprone-suspicious-include) */

static const char *const clean[TU_FILE_COUNT] = {"1\n1\n2\n2\n2\n", "1, 2\n3, 4\n5, 4\n", "1\n-1\n",
                                                 "7\n8\n9\n-3\n0\n"};

static TuSet parse_with(TuFile file, const char *text, int attributes) {
    TuText texts[TU_FILE_COUNT];
    for (int i = 0; i < TU_FILE_COUNT; i++) {
        texts[i].bytes = i == (int)file ? text : clean[i];
        texts[i].size = texts[i].bytes ? strlen(texts[i].bytes) : 0;
    }
    return parse_tu(texts, attributes);
}

static void check_clean(TuFile file, const char *text) {
    const int edges[] = {0, 1, 2, 1}, labels[] = {9, -3, 0};
    TuSet set = parse_with(file, text, 0);
    if (!CHECK(set.count == 2)) {
        printf("    %s\n", set.fault);
        return;
    }
    const gospa_graph *first = &set.graphs[0], *second = &set.graphs[1];
    CHECK(set.classes[0] == 1 && set.classes[1] == -1);
    CHECK(first->node_count == 2 && first->edge_count == 1 && first->labels[1] == 8);
    CHECK(second->node_count == 3 && second->edge_count == 2 && !second->attributes);
    CHECK(!memcmp(second->edges, edges, sizeof edges) &&
          !memcmp(second->labels, labels, sizeof labels));
    free_tu_set(&set);
}

static void spellings_give_the_clean_result(void) {
    check_clean(TU_EDGES, clean[TU_EDGES]);
    check_clean(TU_EDGES, "\xef\xbb\xbf"
                          "1,2\r\n3,4\r\n5,4");
    check_clean(TU_EDGES, "1\t2\r3\t4\r5\t4\r\r");
    check_clean(TU_EDGES, "\n \"1\" ; \"2\" ;\n;;\n3;4;\n5;4;\n");
    check_clean(TU_EDGES, "3 4\n1 2\n5 4\n");
    check_clean(TU_CLASSES, "+1.0\n\xe2\x88\x92"
                            "1.000000e+00\n");
}

static void nodes_need_not_be_grouped(void) {
    const TuText texts[] = {
        {"3\n1\n3\n", 6}, {"3, 1\n", 5}, {NULL, 0}, {"1, 2\n3, 4\n5, -.5\n", 17}};
    const double attributes[] = {1, 2, 5, -0.5};
    TuSet set = parse_tu(texts, 1);
    if (!CHECK(set.count == 3 && !set.classes))
        return;
    CHECK(set.graphs[0].node_count == 1 && set.graphs[0].attributes[1] == 4);
    CHECK(set.graphs[1].node_count == 0 && set.graphs[2].attribute_count == 2);
    CHECK(set.graphs[2].edges[0] == 1 && set.graphs[2].edges[1] == 0 && !set.graphs[2].labels);
    for (int i = 0; i < 4; i++)
        CHECK(set.graphs[2].attributes[i] == attributes[i]);
    free_tu_set(&set);
    set = parse_with(TU_NODES, NULL, 0);
    CHECK(set.count == 2 && !set.graphs[0].labels);
    free_tu_set(&set);
}

static void faults_name_the_file_and_the_line(void) {
    static const struct {
        TuFile file;
        int attributes;
        const char *text;
        size_t line;
        const char *words;
    } faults[] = {
        {TU_EDGES, 0, "1, 2\r\n\r\n2, 3\r\n", 3, "node 2 of graph 1 to node 3 of graph 2"},
        {TU_EDGES, 0, "1, 2\r0, 1\r", 2, "no node 0"},
        {TU_EDGES, 0, "5, 6\n", 1, "no node 6"},
        {TU_EDGES, 0, "1, 2\n3\n", 2, "1 number instead of 2"},
        {TU_EDGES, 0, "1,,2\n", 1, "missing"},
        {TU_EDGES, 0, "from, to\n1, 2\n", 1, "'from' is not a number"},
        {TU_EDGES, 0, "1, 0x2\n", 1, "not a number"},
        {TU_EDGES, 0, "1, 2.5\n", 1, "not a whole number"},
        {TU_EDGES, 0, "1, 99999999999\n", 1, "not a whole number"},
        {TU_EDGES, 0, "1.000;2\n", 1, "thousands"},
        {TU_EDGES, 0,
         "\xff\xfe"
         "1",
         1, "UTF-8"},
        {TU_INDICATOR, 0, "", 1, "no node"},
        {TU_INDICATOR, 0, "0\n0\n1\n1\n1\n", 1, "no graph 0"},
        {TU_INDICATOR, 0, "1\n1\n2\n2\n2000000000\n", 5, "no graph 2000000000"},
        {TU_CLASSES, 0, "1\n", 2, "1 line, and the graph indicator has 2 graphs"},
        {TU_CLASSES, 0, "1\n2\n3\n", 3, "3 lines"},
        {TU_NODES, 0, "1\n2\n\n4\n5\n", 6, "4 lines, and the graph indicator has 5 nodes"},
        {TU_NODES, 1, "1, 2\n3\n", 2, "instead of 2"},
        {TU_NODES, 1, "1,5;2,5\n", 1, "decimal point"},
        {TU_NODES, 1, "1,5\t2,5\n", 1, "decimal point"},
        {TU_NODES, 1, "1\nnan\n", 2, "not a number"},
        {TU_NODES, 1, "1e999\n", 1, "not a number"},
    };
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        TuSet set = parse_with(faults[i].file, faults[i].text, faults[i].attributes);
        if (!CHECK(set.count == 0 && set.faulty_file == faults[i].file &&
                   set.faulty_line == faults[i].line && strstr(set.fault, faults[i].words)))
            printf("    expected '%s', got line %d: '%s'\n", faults[i].words, (int)set.faulty_line,
                   set.fault);
        free_tu_set(&set);
    }
}

static void a_short_indicator_is_not_blamed_on_the_edges(void) {
    TuSet set = parse_with(TU_INDICATOR, "\n1\n2\n2\n2\n", 0);
    CHECK(strstr(set.fault, "5 lines, and the graph indicator has 4 nodes"));
    free_tu_set(&set);
}

int main(void) {
    RUN(spellings_give_the_clean_result);
    RUN(nodes_need_not_be_grouped);
    RUN(faults_name_the_file_and_the_line);
    RUN(a_short_indicator_is_not_blamed_on_the_edges);
    return check_exit_status();
}
