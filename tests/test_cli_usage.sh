#!/bin/sh
# The program's help, and its answers to wrong usage.
. tests/cli.sh
lines t.csv smiles,y C,1 CC,2 CCC,3

every_command_has_help_and_every_option_is_in_the_manual() {
    run --help
    cp out overview
    for command in inspect distance matrix search fit predict evaluate update suggest; do
        holds grep -q "^  $command " overview
        run "$command" --help
        holds grep -q "^  gospa $command " out
        holds grep -q "^\.BI* *\"*$command" "$top/docs/gospa.1"
        sed -n 's/^  \(--[a-z-]*\) .*/\1/p' out >>options
    done
    sort -u options >names
    sed 's/\\-/-/g' "$top/docs/gospa.1" >manual
    while read -r option; do
        holds grep -qE -e "$option([^a-z-]|\$)" manual
        holds grep -q -e "\`${option}[\` ]" "$top/docs/command-line.md"
    done <names
    run help fit
    holds grep -q '^Usage: gospa fit' out
    run --version
    holds grep -q '^gospa [0-9]*\.[0-9]*\.[0-9]*$' out
}

wrong_words_are_named() {
    misused 'Usage: gospa COMMAND'
    misused "no command 'fitt'" fitt
    misused 'unknown option --tragets' fit t.csv --tragets=y
    misused 'inspect takes no --target' inspect t.csv --target y
    misused 'too few arguments' predict model
    misused 'too many arguments' inspect t.csv t.csv
    misused "'point' is one argument too many" update model t.csv --target boiling point
    misused '--target needs a value' fit t.csv --target --strict
    misused '--strict takes no value' inspect t.csv --strict=no
    misused "--format takes csv|npy|libsvm, not 'np'" matrix t.csv --format np
    misused "no kernel 'rbf'. The kernels are: 'hybrid'" evaluate t.csv --target y --kernel gospa,rbf
}

numbers_out_of_range_are_refused() {
    misused "--c takes a number above 0, not '0'" distance C O --c 0
    misused "--c takes a number above 0, not '-1'" distance C O --c -1
    misused "--p takes a number of at least 1, not '0.5'" distance C O --p 0.5
    misused "not 'nan'" distance C O --epsilon nan
    misused "not 'inf'" distance C O --c inf
    misused "not '1,4'" distance C O --epsilon 1,4
    misused "--top takes a whole number of at least 1, not '2.5'" search C t.csv --top 2.5
    misused 'a number below 1' distance C O --tolerance 1
    misused '--power must be at most --p' fit t.csv --target y -o model --power 3
    misused '--eta takes a number above 0' matrix t.csv --kernel mlg --eta 0
}

what_is_missing_or_clashes_is_named() {
    misused 'needs --target' fit t.csv -o model
    misused 'needs -o MODEL' fit t.csv --target y
    misused 'one kernel' fit t.csv --target y -o model --kernel gospa,wl
    misused 'not both' fit t.csv --target y -o model --epsilon 1 --epsilon-grid
    misused 'need --kernel mlg' fit t.csv --target y -o model --levels 3
    misused '--landmarks is for' fit t.csv --target y -o model --kernel wl --landmarks 2
    misused 'one of --maximize' suggest model t.csv
    misused 'one of --maximize' suggest model t.csv --maximize --minimize
    misused 'either two arguments' distance C
    misused 'one pair' distance --pairs t.csv --svg why.svg
    misused 'no --folds' evaluate t.csv --target y --splits splits --folds 2
    misused 'no matrix of its own' matrix t.csv --kernel hybrid
    misused 'needs similarities' matrix t.csv --format libsvm
    misused 'gospa kernel only' matrix t.csv --kernel wl --part node
    misused '--power equals --p' matrix t.csv --part node --power 1
    misused 'does not use' matrix t.csv --part node --distances kept
    misused '--distances is for' fit t.csv --target y -o model --kernel wl --distances kept
    misused 'got an empty one' inspect t.csv -o ''
    holds test ! -e model
}

try every_command_has_help_and_every_option_is_in_the_manual wrong_words_are_named \
    numbers_out_of_range_are_refused what_is_missing_or_clashes_is_named
