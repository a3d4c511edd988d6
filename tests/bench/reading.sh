#!/bin/sh
# Reading and screening from 10,000 to 100,000 molecules: time grows as the file, memory not at all.
# Needs GNU time.
set -e
data=$SHARED/data/molecules
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# measure TITLE SUFFIX ARGUMENTS: runs the program on the short file and on the long one.
measure() {
    title=$1
    suffix=$2
    shift 2
    for count in 10000 100000; do
        env time -o "$work/$count.time" -f '%U %S %M %e' "$GOSPA" "$@" "$work/$count.$suffix" -o "$work/out"
    done
    cat "$work/10000.time" "$work/100000.time" | awk -v title="$title" '
        { seconds[NR] = $1 + $2; megabytes[NR] = $3 / 1024; wall = $4 }
        END { printf "%-24s %.1f times the CPU time (target 10), %.0f MB then %.0f MB (target: the same), %.0f molecules/s\n",
                  title, seconds[2] / seconds[1], megabytes[1], megabytes[2], 100000 / wall }'
}

for count in 10000 100000; do
    awk -v count=$count 'NR == 1 { print; next } { rows[n++] = $0 }
        END { for (i = 0; i < count; i++) print rows[i % n] }' "$data/lipophilicity.csv" >"$work/$count.csv"
    awk -v count=$count '{ record = record $0 "\n" } /^\$\$\$\$/ { exit }
        END { for (i = 0; i < count; i++) printf "%s", record }' \
        "$SHARED/data/molfiles/rdkit_1XP0_ligand.sdf" >"$work/$count.sdf"
done
head -n 21 "$data/freesolv.csv" | "$GOSPA" fit - --target expt -o "$work/model" 2>/dev/null
measure 'inspect, table' csv inspect
measure 'inspect, SD file' sdf inspect
measure 'predict, 20 in the model' csv predict "$work/model"
