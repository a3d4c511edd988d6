#!/bin/sh
# What the tests of the program share. They run in a scratch folder, where `run` leaves the
# program's output in `out` and its messages in `err`.
top=$(pwd)
program=${GOSPA:-build/gospa}
case $program in /*) ;; *) program=$top/$program ;; esac
work=$(mktemp -d) || exit 1
trap 'rm -rf "$work"' EXIT
cd "$work" || exit 1

complain() {
    printf '    %s\n' "$1"
    sed -n '1,5s/^/        /p' out err | cut -c 1-200
    failed=1
}

# ends STATUS ARGUMENTS. A failure ends the process with its memory still in use.
ends() {
    wanted=$1
    shift
    leaks=$([ "$wanted" -eq 0 ] || echo :detect_leaks=0)
    ASAN_OPTIONS=${ASAN_OPTIONS:-}$leaks:exitcode=99 ${EMULATOR:-} "$program" "$@" >out 2>err
    status=$?
    [ "$status" -eq "$wanted" ] || complain "gospa $* ended with $status, not $wanted"
}

run() {
    ends 0 "$@"
}

says() {
    grep -qF -e "$1" err || complain "no message has: $1"
}

# fails MESSAGE ARGUMENTS, and the same for wrong usage.
fails() {
    message=$1
    shift
    ends 1 "$@"
    says "$message"
}

misused() {
    message=$1
    shift
    ends 2 "$@"
    says "$message"
}

holds() {
    "$@" || complain "this does not hold: $*"
}

# The output's lines, all of them.
prints() {
    printf '%s\n' "$@" | cmp -s - out || complain "the output is not: $*"
}

# cell ROW COLUMN [FILE], for output with no comma inside a cell. Rows count from 1 below the header.
cell() {
    awk -F, -v row="$1" -v name="$2" '
        NR == 1 { for (i = NF; i > 0; i--) if ($i == name) column = i }
        NR == row + 1 && column { print $column }' "${3:-out}"
}

# The cells of a column, with spaces between.
column_is() {
    found=$(awk -F, -v name="$1" '
        NR == 1 { for (i = NF; i > 0; i--) if ($i == name) column = i }
        NR > 1 && column { printf "%s%s", (NR > 2 ? " " : ""), $column }' out)
    [ "$found" = "$2" ] || complain "column $1 is '$found', not '$2'"
}

# An awk condition.
true_that() {
    awk "BEGIN { exit !($1) }" || complain "it is false that $1"
}

# near VALUE EXPECTED [WITHIN]; the last two may be awk expressions.
near() {
    true_that "(${1:-1e300} - ($2))^2 <= (${3:-1e-9})^2"
}

lines() {
    file=$1
    shift
    printf '%s\n' "$@" >"$file"
}

# A list of alcohols and amines of many shapes: molecules COUNT FILE.
molecules() {
    awk -v count="$1" 'BEGIN {
        print "id,smiles,y,z"
        for (i = 1; i <= count; i++) {
            smiles = ""
            for (rest = i; rest > 0; rest = int(rest / 4))
                smiles = smiles (rest % 4 == 0 ? "C(C)" : rest % 4 == 1 ? "C" : rest % 4 == 2 ? "O" : "N")
            print "m" i ",C" smiles "," length(smiles) + i % 3 / 10 "," i % 7
        }
    }' >"$2"
}

is_windows() {
    case $program in *.exe) return 0 ;; esac
    return 1
}

try() {
    for name in "$@"; do
        failed=0
        : >out
        : >err
        "$name"
        if [ "$failed" -eq 0 ]; then echo "ok $name"; else echo "FAIL $name"; fi
    done
}
