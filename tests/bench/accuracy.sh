#!/bin/sh
# accuracy.sh FOLDER SPLITS SET.KERNEL...: makes the scores that FOLDER lacks, then the tables.
set -e
. tests/data/sets.sh
folder=$1
splits=$2
shift 2
mkdir -p "$folder"
for run in "$@"; do
    name=${run%.*}
    [ -f "$folder/$run.csv" ] && continue
    echo "$run"
    head -n "$splits" "$(splits_of "$name")" >"$folder/splits"
    case $run in
    *.hybrid | *.gospa) kept=$folder/${name%%-*}.kept ;;
    *) kept= ;;
    esac
    "$GOSPA" evaluate "$(table_of "$name")" --target "$(target_of "$name")" --kernel "${run#*.}" \
        --splits "$folder/splits" --per-split ${kept:+--distances "$kept"} -o "$folder/$run.csv"
done
awk -F, -f tests/bench/accuracy.awk "$folder"/*.csv docs/accuracy.md >"$folder/page"
cp "$folder/page" docs/accuracy.md
