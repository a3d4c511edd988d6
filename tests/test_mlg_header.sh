#!/bin/sh
# gospa_mlg.h as users take it: alone, and beside gospa.h in either order.
work=$(mktemp -d) || exit 1
trap 'rm -rf "$work"' EXIT
mkdir "$work/alone"
awk -f src/join.awk src/gospa_mlg.h LICENSE >"$work/alone/gospa_mlg.h"
awk -f src/join.awk src/gospa.h LICENSE >"$work/gospa.h"
cp "$work/alone/gospa_mlg.h" "$work"

expect() {
    name=$1
    shift
    if "$@"; then echo "ok $name"; else echo "FAIL $name"; fi
}

# Without vector code, whose headers would take most of the time.
compile() {
    # shellcheck disable=SC2086
    ${CC:-cc} -std=c99 ${WARNINGS:-} -Werror -DGOSPA_NO_SIMD "$@"
}

# Builds a program from sources, runs it, and looks for a pattern in what it prints.
prints() {
    pattern=$1
    shift
    compile -I"$work/alone" "$@" -o "$work/program.exe" -lm &&
        ${EMULATOR:-} "$work/program.exe" | grep -q "$pattern"
}

sed -n '/^    #define GOSPA_MLG_IMPL/,/^    }/p' "$work/gospa_mlg.h" >"$work/alone/manual.c"
expect the_example_in_the_manual_runs \
    prints '^path to ring 0\.[0-9]*; new to each 0\.' "$work/alone/manual.c"
expect the_example_program_runs prints '^ring  of 9: 0\.[0-9]* 0\.' examples/mlg.c

cat >"$work/use.h" <<'END'
#include <stdio.h>
int main(void) {
    gospa_graph graph = {0};
    gospa_mlg *mlg;
    gospa_section section = {0};
    static char file[4000];
    graph.node_count = 1;
    section.tag = "MLGK";
    section.version = 1;
    if (gospa_mlg_fit(NULL, &graph, 1, NULL, &mlg, NULL) ||
        gospa_sections_find(file, gospa_mlg_save(mlg, file, sizeof file), &section, 1, NULL))
        return 1;
    gospa_mlg_free(mlg);
    return puts(section.data ? "together" : "apart") < 0;
}
END

# Writes a source file of defines and includes.
source_of() {
    file=$work/$1.c
    shift
    for word in "$@"; do
        case $word in
        *.h) echo "#include \"$word\"" ;;
        *) echo "#define $word" ;;
        esac
    done >"$file"
}

# The program is the case of two files. The optimiser drops unused static code, which saves time.
source_of first GOSPA_IMPLEMENTATION GOSPA_MLG_IMPLEMENTATION gospa.h gospa_mlg.h use.h
source_of second GOSPA_STATIC GOSPA_MLG_IMPLEMENTATION gospa_mlg.h GOSPA_IMPLEMENTATION gospa.h \
    gospa_mlg.h use.h
source_of mlg GOSPA_MLG_IMPLEMENTATION gospa.h gospa_mlg.h
compile -c "$work/mlg.c" -o "$work/mlg.o"
expect one_file_after_gospa compile -fsyntax-only "$work/first.c"
expect one_file_before_gospa prints together -Og "$work/second.c"

exports_what_it_declares() {
    sed -n 's/^GOSPA_API .*[ *]\(gospa_mlg_[a-z_]*\)(.*/\1/p' src/mlg/api.h | sort >"$work/declared"
    sed -n 's/^[0-9a-f]* [A-Z] _\{0,1\}\([a-zA-Z]\)/\1/p' "$work/symbols" | sort | diff "$work/declared" -
}

if nm -g "$work/mlg.o" >"$work/symbols" 2>/dev/null; then
    expect exports_what_it_declares exports_what_it_declares
fi
