#!/bin/sh
# The short examples, and the programs shown in the README, the docs and gospa.h, each built by one
# command from a copy of the headers. Vector code is left out, as it takes most of a build's time.
work=$(mktemp -d) || exit 1
trap 'rm -rf "$work"' EXIT
for header in gospa.h gospa_mlg.h; do
    awk -f src/join.awk src/$header LICENSE >"$work/$header"
done

# prints SOURCE PATTERN
prints() {
    # shellcheck disable=SC2086
    if ${CC:-cc} -std=c99 ${WARNINGS:-} -Werror -DGOSPA_NO_SIMD -I"$work" "$1" -o "$work/run" -lm &&
        "$work/run" >"$work/out" && grep -q "$2" "$work/out"; then
        echo "ok ${1#"$work"/}"
    else
        cat "$work/out"
        echo "FAIL ${1#"$work"/} does not print $2"
    fi
}

prints examples/distance.c '^3\.80[45], between'
prints examples/search.c '^paracetamol  *2\.34'
prints examples/explain.c 'node 9.00 + missed 4.50 + false 0.00 + edge 1.96$'
prints examples/predict.c '^CCCCO boils at 1[12][0-9] C'
prints examples/suggest.c '^round 2: .*Cl.* 2\.[0-9]$'

sed -n '/^    #define GOSPA_IMPL/,/^    }/p' "$work/gospa.h" >"$work/manual.c"
prints "$work/manual.c" '^butanol boils at 1[12][0-9] '

# A whole program in a page is followed by what it prints, with any digits.
for page in README.md docs/*.md; do
    awk -v stem="$work/$(basename "$page" .md)" '
        /^```/ && kind { kind = ""; next }
        /^```/ { kind = substr($0, 4) "."; code = ""; next }
        kind == "c." { code = code $0 "\n" }
        kind == "c." && /^}/ && code ~ /int main/ { file = stem "-" ++count; printf "%s", code >(file ".c") }
        kind == "text." && file { gsub(/[0-9]+/, "[0-9]*"); print >(file ".out"); file = "" }' "$page"
done
for program in "$work"/*-[0-9]*.c; do
    prints "$program" "$(cat "${program%.c}.out" 2>/dev/null || echo .)"
done
