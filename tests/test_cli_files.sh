#!/bin/sh
# Files written whole or not at all, and distances that are kept.
. tests/cli.sh
molecules 135 many.csv # two tiles along a side
molecules 20 few.csv

no_draft_is_left() {
    holds test -z "$(find . -name '*.part')"
}

a_failure_leaves_the_old_file() {
    lines old.csv precious
    lines t.smi C 'C('
    fails '--strict' inspect t.smi --strict -o old.csv
    holds test "$(cat old.csv)" = precious
    no_draft_is_left
    fails 'cannot write absent/m' fit few.csv --target y -o absent/m
    fails 'it is a folder' inspect t.smi -o .
    misused 'would be overwritten' inspect t.smi -o ./t.smi
    misused 'would be overwritten' evaluate few.csv --target y -o same --report same
    run inspect t.smi -o old.csv
    holds test "$(cell 1 atoms old.csv)" = 1
    holds test ! -s out
}

a_full_disk_is_a_failure() {
    lines old.csv precious
    (ulimit -f 1 && fails 'cannot write old.csv' matrix few.csv -o old.csv && exit "$failed") || failed=1
    holds test "$(cat old.csv)" = precious
    no_draft_is_left
    [ ! -c /dev/full ] || fails 'cannot write /dev/full' inspect few.csv -o /dev/full
}

links_and_permissions_are_kept() {
    lines real.csv old
    chmod 600 real.csv
    ln -s real.csv link.csv
    run inspect few.csv -o link.csv
    holds test -h link.csv
    holds test "$(cell 1 id real.csv) $(find real.csv -perm 600)" = 'm1 real.csv'
}

# The program waits on a pipe, which it opens only once its draft exists. A job in the background
# ignores SIGINT, so this sends SIGTERM, which has the same handler.
an_interruption_leaves_nothing() {
    mkfifo pipe
    ${EMULATOR:-} "$program" inspect pipe -o never.csv 2>err &
    exec 3>pipe
    holds test -n "$(find . -name 'never.csv.*.part')"
    kill $!
    wait $! 2>/dev/null
    holds test $? -gt 128
    exec 3>&-
    holds test ! -e never.csv
    no_draft_is_left
}

a_closed_pipe_ends_the_run_quietly() {
    awk 'BEGIN { for (i = 0; i < 20000; i++) print "C" }' >long.smi
    { ${EMULATOR:-} "$program" inspect long.smi 2>err || echo $? >status; } | sed 1q >out
    holds test -s status
    holds test "$(grep -c -v 'cannot write to standard output' err)" -eq 0 # if SIGPIPE is ignored
}

a_run_resumes_from_any_cut() {
    run matrix many.csv -o plain.csv
    run matrix many.csv --distances kept
    holds cmp -s out plain.csv
    cp kept whole
    run matrix many.csv --distances kept
    says "holds $((135 * 134 / 2)) distances"
    holds cmp -s out plain.csv
    holds cmp -s kept whole
    dd if=whole of=kept bs=$(($(wc -c <whole) - 9)) count=1 2>/dev/null
    run matrix many.csv --distances kept
    says 'cut short'
    says "holds $((135 * 134 / 2 - 7 * 6 / 2)) distances" # all but the last tile
    holds cmp -s out plain.csv
    holds cmp -s kept whole
}

two_files_keep_their_distances_too() {
    sed '3s/,C[^,]*/,C(/' few.csv >holed.csv
    run matrix holed.csv many.csv -o plain.csv
    run matrix holed.csv many.csv --distances across
    run matrix holed.csv many.csv --distances across
    says "holds $((19 * 135)) distances"
    holds cmp -s out plain.csv
}

kept_distances_serve_another_target_and_command() {
    sed '4s/,[^,]*,\([^,]*\)$/,>5,\1/' few.csv >t.csv
    run fit t.csv --target z --epsilon 1.4 --tolerance 0.001 -o plain.model
    run fit t.csv --target y --epsilon 1.4 --tolerance 0.001 -o first.model --distances shared
    run fit t.csv --target z --epsilon 1.4 --tolerance 0.001 -o second.model --distances shared
    says "holds $((19 * 18 / 2)) distances"
    holds cmp -s plain.model second.model
    cp shared before
    run evaluate t.csv --target z --epsilon 1.4 --tolerance 0.001 --folds 2 --distances shared
    holds cmp -s shared before
    run matrix t.csv -o plain.csv
    run matrix t.csv --distances shared
    holds cmp -s out plain.csv
    run fit t.csv --target z --tolerance 0.001 -o m --distances shared
}

a_foreign_file_is_refused_and_untouched() {
    run matrix few.csv --distances own
    cp own before
    sed 's/^m7,C/m7,S/' few.csv >other.csv
    fails 'made from other molecules' matrix other.csv --distances own
    fails 'made from other molecules' matrix few.csv --distances own --hydrogens
    fails 'made with --c 3, and this run has 2' matrix few.csv --distances own --c 2
    fails 'made with --epsilon 1.4, and this run has 2' matrix few.csv --distances own --epsilon 2
    fails 'made with --tolerance 0.001' matrix few.csv --distances own --tolerance 0.1
    fails 'another solver' matrix few.csv --distances own --exact
    holds cmp -s own before
    fails 'not a file of kept distances' matrix few.csv --distances many.csv
    dd if=/dev/zero bs=1100000 count=1 2>/dev/null >>own
    fails 'damaged after byte' matrix few.csv --distances own
}

# tolerance_is T COMMAND ARGUMENTS. The target is constant, so the fit stops before any distance.
tolerance_is() {
    tolerance=$1
    shift
    rm -f large.kept
    fails 'nothing to learn' "$@" --target y --distances large.kept
    fails "made with --tolerance $tolerance, and" fit "$2" --target y -o m --tolerance 0.5 \
        --distances large.kept
}

only_a_large_hybrid_widens_its_tolerance() {
    awk 'BEGIN { print "smiles,y"; for (i = 0; i < 5001; i++) print "C" substr("CNOSF", i % 5 + 1, 1) ",1" }' >large.csv
    sed '2s/1$//' large.csv >holed.csv
    tolerance_is 0.1 fit large.csv -o m
    tolerance_is 0.1 evaluate large.csv --kernel hybrid,counts
    tolerance_is 0.02 fit large.csv -o m --tolerance 0.02
    tolerance_is 0.01 fit holed.csv -o m
    tolerance_is 0.01 fit large.csv -o m --landmarks 0
    tolerance_is 0.01 evaluate large.csv --kernel hybrid,gospa
}

try a_failure_leaves_the_old_file a_run_resumes_from_any_cut \
    two_files_keep_their_distances_too kept_distances_serve_another_target_and_command \
    a_foreign_file_is_refused_and_untouched only_a_large_hybrid_widens_its_tolerance
is_windows || try a_full_disk_is_a_failure links_and_permissions_are_kept an_interruption_leaves_nothing \
    a_closed_pipe_ends_the_run_quietly
