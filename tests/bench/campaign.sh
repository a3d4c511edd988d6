#!/bin/sh
# campaign.sh SET SEEDS [OPTIONS OF FIT]: measures 30 random molecules and then five suggested
# batches of 20, and counts how many of those 100 are in the set's top tenth.
set -e
. tests/data/sets.sh
name=$1
seeds=$2
shift 2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

quietly() {
    "$GOSPA" "$@" 2>"$work/log" || { cat "$work/log" >&2 && false; }
}

# The measured molecules as value,smiles, best first, so that a row's number is its rank.
awk -F, -v target="$(target_of "$name")" '{ sub(/\r$/, "") }
    NR == 1 { for (i = 1; i <= NF; i++) column[$i == target ? "value" : tolower($i)] = i; next }
    $column["value"] != "" { print $column["value"] "," $column["smiles"] }' "$(table_of "$name")" |
    LC_ALL=C sort -t, -k1,1nr >"$work/ranked"
count=$(wc -l <"$work/ranked")

# The table in an order that the seed decides, lest ties between candidates go to the better.
shuffled() {
    echo id,value,smiles
    awk -v state="$1" 'function draw() { return state = state * 48271 % 2147483647 }
        BEGIN { draw(); draw() } { print draw(), NR "," $0 }' "$work/ranked" | sort -n | cut -d' ' -f2
}

while [ "$seeds" -gt 0 ]; do
    shuffled "$seeds" >"$work/pool.csv"
    head -n 31 "$work/pool.csv" >"$work/batch.csv"
    sed 's/^/start,/; 1d' "$work/batch.csv" >>"$work/measured"
    quietly fit "$work/batch.csv" --target value -o "$work/model" "$@"
    for round in 1 2 3 4 5; do
        quietly suggest "$work/model" "$work/pool.csv" --batch 20 --maximize -o "$work/chosen"
        awk -F, 'NR == FNR { chosen[$3]; next } $1 in chosen' "$work/chosen" "$work/pool.csv" >"$work/batch.csv"
        sed 's/^/suggested,/; 1d' "$work/batch.csv" >>"$work/measured"
        [ $round = 5 ] || quietly update "$work/model" "$work/batch.csv" --target value -o "$work/model"
    done
    seeds=$((seeds - 1))
done

awk -F, -v name="$name" -v count="$count" 'BEGIN { top = int(count / 10) }
    { taken[$1]++; found[$1] += $2 <= top }
    END { runs = taken["start"] / 30
          chance = taken["suggested"] / runs * (top - found["start"] / runs) / (count - 30)
          printf "campaign on %s, %d seeds: %.1f of the top %d, %.2f times chance (target 2.5)\n",
              name, runs, found["suggested"] / runs, top, found["suggested"] / runs / chance }' "$work/measured"
