#!/bin/sh
# What the picture of an explanation marks and says. The legend has one of each mark, and a second
# disc of an unmatched atom.
. tests/cli.sh

has() {
    found=$(grep -c -e "$2" why.svg)
    [ "$found" -eq "$1" ] || complain "the picture has $found lines with $2, not $1"
}

marks() {
    has $((1 + $1)) 'fill="#ffd95e"'
    has $((2 + $2)) 'fill="#fbd0d9"'
    has $((1 + $3)) 'stroke="#9bd3f5"'
    has "$4" '<path'
}

what_the_mapping_pays_for_is_marked() {
    run distance c1ccccc1 C1=CC=CC=C1 --svg why.svg
    marks 0 0 0 0
    run distance Oc1ccccc1 Nc1ccccc1.[Na+] --svg why.svg
    marks 2 1 0 0
    has 1 '>Na</text>.*>+</text>'
    has 1 '>N</text>.*>H</text>.*>2</text>'
    run distance CCCCC C1CCCC1 --svg why.svg
    marks 0 0 1 1
    has 2 'bold">1.4<'
    run distance C=O CO --hydrogens --integer --svg why.svg
    marks 0 2 4 0
    has 6 '>H</text>'
    has 0 relaxed
}

names_stay_text() {
    lines a.csv id,smiles '<b>&amp;,CO'
    run distance a.csv '[H][H]' --svg why.svg
    has 1 '>&#60;b&#62;&#38;amp;<'
}

the_picture_in_the_manual_is_todays() {
    run distance 'CN1C(=O)CN=C(c2ccccc2)c2cc(Cl)ccc12' 'O=C1CN=C(c2ccccn2)c2cc(Br)ccc2N1' \
        --svg why.svg
    for picture in why.svg "$top/docs/explain.svg"; do
        tr -d '\r' <"$picture" | sed 's/<[^>]*>//g' | sort | cksum
    done | uniq >sums
    holds test "$(wc -l <sums)" -eq 1
}

try what_the_mapping_pays_for_is_marked names_stay_text the_picture_in_the_manual_is_todays
