#!/bin/sh
# Checks one file: its format, the linter and, for the product, strict warnings and the analyser.
set -e
file=$1
case $file in
*.sh | .ci/run) exec shellcheck -x "$file" ;;
esac
clang-format --dry-run -Werror "$file"
flags="-x c -std=c99 -Isrc -Itests -Iexamples/cli $LINT_FLAGS"
# shellcheck disable=SC2086
case $file in
*.inc | *.cpp) ;; # a template is checked in the file that includes it; C++ where it is built
tests/*) clang-tidy --quiet --checks='-clang-analyzer-*' "$file" -- $flags ;;
*)
    gcc $flags $WARNINGS -Werror -Wno-pedantic -fsyntax-only "$file"
    clang-tidy --quiet --header-filter='\.inc$' "$file" -- $flags $WARNINGS -Wno-pedantic
    ;;
esac
