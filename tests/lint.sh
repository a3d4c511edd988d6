#!/bin/sh
# lint.sh FILE: its format, the linter and, for the product, strict warnings and the analyser.
# lint.sh --alone SOURCES: their format, and that each compiles alone.
# shellcheck disable=SC2086
set -e
flags="-x c -std=c99 -Isrc -Itests -Iexamples/cli $LINT_FLAGS"
strict="$WARNINGS -Wno-pedantic"

if [ "$1" = --alone ]; then
    shift
    clang-format --dry-run -Werror "$@"
    for file in "$@"; do
        case $file in *.h) gcc $flags $strict -Werror -DGOSPA_NO_SIMD -fsyntax-only "$file" ;; esac
    done
    exit
fi

# It prints only on failure, as clang-tidy counts aloud the warnings that it hides in libc.
tidy() {
    said=$(clang-tidy --quiet "$@" 2>&1) || { echo "$said" && false; }
}

analyse() {
    gcc $flags $strict "$@" -Werror -fsyntax-only "$file"
    tidy --header-filter='\.inc$' "$file" -- $flags $strict "$@" \
        -Xclang -analyzer-config -Xclang max-nodes=30000
}

file=$1
case $file in
*.sh | .ci/run) exec shellcheck -x "$file" ;;
gospa*.h)
    analyse -DGOSPA_IMPLEMENTATION -DGOSPA_MLG_IMPLEMENTATION -DGOSPA_THREADS
    exit
    ;;
esac
clang-format --dry-run -Werror "$file"
case $file in
*.inc) ;; # a template is checked in the file that includes it
*.cpp) tidy --checks='-clang-analyzer-*' "$file" -- -std=c++17 -fPIC -Isrc -DGOSPA_IMPLEMENTED $LINT_FLAGS ;;
# A test of the program's parts includes their sources.
tests/*) tidy --checks='-clang-analyzer-*,-bugprone-suspicious-include' "$file" -- $flags -DGOSPA_NO_SIMD ;;
# The implementations are checked once, in their headers.
examples/*) analyse -DGOSPA_IMPLEMENTED -DGOSPA_MLG_IMPLEMENTED ;;
*) analyse ;;
esac
