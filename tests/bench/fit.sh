#!/bin/sh
# fit.sh esol: a fit and an update. fit.sh lipophilicity: the paper's model and the hybrid.
# Both on two threads. Needs GNU time.
set -e
. tests/data/sets.sh
table=$(table_of "$1")
target=$(target_of "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# timed ARGUMENTS: runs the program, and appends its seconds, CPU seconds and kilobytes to a file.
timed() {
    env time -a -o "$work/times" -f '%e %U %M' "$GOSPA" "$@" --target "$target" --threads 2 \
        2>"$work/log" || { cat "$work/log" >&2 && false; }
}

if [ "$1" = esol ]; then
    awk 'NR == 1 || NR > 21' "$table" >"$work/old.csv"
    head -n 21 "$table" >"$work/new.csv"
    timed fit "$table" -o "$work/model"
    timed fit "$work/old.csv" -o "$work/model"
    timed update "$work/model" "$work/new.csv" -o "$work/refitted"
    timed update "$work/model" "$work/new.csv" --hold -o "$work/held"
    awk 'NR == 1 { cpu = $2; printf "fit of ESOL: %.1f s (target 60), %.0f MB (target 200)\n", $1, $3 / 1024 }
        NR > 2 { printf "update with 20 molecules%s: %.1f%% of that in CPU time (target 15%%)\n",
                     NR == 4 ? ", held" : "", 100 * $2 / cpu }' "$work/times"
else
    timed fit "$table" --kernel gospa -o "$work/model"
    timed fit "$table" -o "$work/model"
    awk 'NR == 1 { wall = $1; printf "fit of Lipophilicity, --kernel gospa: %.0f s (target 360), %.0f MB (target 1024)\n", $1, $3 / 1024 }
        NR == 2 { printf "the hybrid: %.2f times as long (target 1.5), %.0f MB\n", $1 / wall, $3 / 1024 }' "$work/times"
fi
