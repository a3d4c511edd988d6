#!/bin/sh
# Both headers as C++11 to C++20, after the macros that Qt and Windows define.
work=$(mktemp -d) || exit 1
trap 'rm -rf "$work"' EXIT

cat >"$work/host.cpp" <<'END'
#include <cmath>
#include <cstdlib>
#define slots
#define signals public
#define emit
#define foreach(item, list) for (item : list)
#define forever for (;;)
#define min(a, b) (((a) < (b)) ? (a) : (b))
#define max(a, b) (((a) > (b)) ? (a) : (b))
#define near
#define far
#define small char
#define interface struct
#define GOSPA_IMPLEMENTATION
#define GOSPA_MLG_IMPLEMENTATION
#define GOSPA_THREADS
#include "gospa_mlg.h"
#include "gospa.h"
END

# shellcheck disable=SC2086
expect() {
    name=$1
    shift
    if "$@" $WARNINGS -Werror -I"$HEADERS"; then echo "ok $name"; else echo "FAIL $name"; fi
}

for standard in 11 14 17 20; do
    expect "g++ as C++$standard" g++ -std=c++$standard -fsyntax-only "$work/host.cpp"
    expect "clang++ as C++$standard" clang++ -std=c++$standard -fsyntax-only "$work/host.cpp"
done

# Some warnings come only from the optimiser. The C suite then calls the C++ build.
expect "g++ at -O2" g++ -std=c++11 -O2 -c "$work/host.cpp" -o "$work/host.o"
expect "a C program links to it" cc -DGOSPA_MLG_IMPLEMENTED tests/test_release.c "$work/host.o" \
    -o "$work/release" -lm -pthread
"$work/release"
