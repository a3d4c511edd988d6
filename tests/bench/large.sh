#!/bin/sh
# large.sh ANALOGUES COUNT [FLAGS]: fits 256 landmarks to a tenth of COUNT analogues and then to all,
# and screens others with each model. ANALOGUES is the program that makes them. Needs GNU time.
set -e
. tests/data/sets.sh
analogues=$1
count=$2
shift 2
screened=5000
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# timed ARGUMENTS: runs the program, and appends its seconds and kilobytes to a file.
timed() {
    env time -a -o "$work/times" -f '%e %M' "$GOSPA" "$@" --threads 2 2>"$work/log" ||
        { cat "$work/log" >&2 && false; }
}

"$analogues" "$screened" 1 <"$(table_of lipophilicity)" >"$work/queries.csv"
head -n 2 "$work/queries.csv" >"$work/one.csv"
for size in $((count / 10)) "$count"; do
    "$analogues" "$size" 2 <"$(table_of lipophilicity)" >"$work/training.csv"
    timed fit "$work/training.csv" --target value --landmarks 256 -o "$work/model" "$@"
    timed predict "$work/model" "$work/one.csv" -o "$work/predictions.csv"
    timed predict "$work/model" "$work/queries.csv" -o "$work/predictions.csv"
    tail -n 3 "$work/times" | awk -v size="$size" -v screened="$screened" '
        NR == 1 { printf "%d analogues: fit in %.0f s, %.0f MB; ", size, $1, $2 / 1024 }
        NR == 2 { opening = $1 }
        NR == 3 { printf "opens in %.1f s, then screens %.0f a second in %.0f MB; ", opening,
                      screened / ($1 - opening), $2 / 1024 }'
    cut -d, -f1 "$work/queries.csv" | paste -d, - "$work/predictions.csv" | awk -F, '
        NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i }
        NR > 1 { squares += ($1 - $at["mean"])^2; covered += $at["lower95"] <= $1 && $1 <= $at["upper95"] }
        END { printf "RMSE %.3f, coverage %.1f%%\n", sqrt(squares / (NR - 1)), 100 * covered / (NR - 1) }'
done
awk 'NR == 1 { tenth = $1 }
    NR == 4 { printf "Ten times the molecules take %.1f times as long (target about 10; for 100000, 1200 s and 2048 MB)\n", $1 / tenth }' "$work/times"
