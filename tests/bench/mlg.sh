#!/bin/sh
# Whole commands, from a TU folder to a Gram matrix in a file. Needs GNU time.
set -e
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# measure SET TITLE TARGET RUNS OPTIONS
measure() {
    name=$1 title=$2 target=$3 runs=$4
    shift 4
    # shellcheck disable=SC2016
    env time -o "$work/time" -f '%e %U %S' sh -c 'for _ in $(seq "$0"); do "$@" || exit; done' "$runs" \
        "$GOSPA" matrix "$SHARED/data/graphs/$name" --kernel mlg -o "$work/matrix" "$@"
    awk -v title="$name, $title" -v target="$target" -v runs="$runs" '{
        printf "%-44s %.3f s, %.3f s of CPU (target %s s)\n", title, $1 / runs, ($2 + $3) / runs, target
    }' "$work/time"
}

set -- --threads 1 --gamma 0.01 --samples 50 --dimensions 10
measure ENZYMES "the authors' settings, one core, CSV" 0.2 10 "$@"
measure PTC "the authors' settings, one core, CSV" 0.07 10 "$@"
measure NCI1 "the defaults, two cores, CSV" 10 1 --threads 2
measure NCI1 "the defaults, two cores, npy" 10 1 --threads 2 --format npy
