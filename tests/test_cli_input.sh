#!/bin/sh
# Tables, lists and SD files as people save them, and text that stays text.
. tests/cli.sh
cp "$top"/tests/samples/table/* .
header=row,id,status,atoms,bonds,hydrogens,charge,aromatic_bonds

# The libsvm format leads each row with its target.
targets_of() {
    target=$1
    wanted_targets=$2
    shift 2
    run matrix "$@" --target "$target" --kernel gospa --length 1 --format libsvm
    holds test "$(cut -d ' ' -f 1 out | tr '\n' ' ')" = "$wanted_targets "
}

targets_are() {
    targets_of y "$@"
}

every_spelling_of_a_table_gives_the_clean_result() {
    for sample in clean.csv european.csv typed.tsv pasted.csv list.smi; do
        run inspect "$sample"
        prints $header 1,ethanol,ok,3,2,6,0,0 '2,"1,4-dioxane",ok,6,6,8,0,0' 3,propane,ok,3,2,8,0,0 \
            4,benzene,ok,6,6,6,0,6 5,tar,ok,8,7,18,0,0 6,unknown,ok,3,2,7,0,0
        targets_are '78.4 101.25 -42 80.1 1234.5' "$sample" --strict
        says 'left out 1 row with no target'
    done
}

a_list_needs_no_header_and_no_name() {
    lines names.SMI '# SMILES and names' 'CCO ethyl alcohol' '  [NH4+]' 'C the smiles of methane'
    run inspect names.SMI
    prints $header '1,ethyl alcohol,ok,3,2,6,0,0' 2,2,ok,1,0,4,1,0 '3,the smiles of methane,ok,1,0,4,0,0'
    printf 'CCO\tethanol\t78\nC\n' >plain.txt
    run inspect - <plain.txt
    column_is id 'ethanol 2'
    run inspect - <clean.csv
    column_is row '1 2 3 4 5 6'
}

a_list_is_known_without_its_ending() {
    printf '# from the stock room\n\nC1CC broken\nCCO ethanol\n' >t.txt
    run inspect - <t.txt
    column_is id 'broken ethanol'
    lines t.txt 'smiles zinc_id' 'CCO ZINC1'
    run inspect - <t.txt
    prints $header 1,ZINC1,ok,3,2,6,0,0
    lines t.txt 'Canonical SMILES' CCO
    run inspect t.txt
    prints $header 1,1,ok,3,2,6,0,0
    lines bare.csv CCO C
    run inspect bare.csv
    column_is atoms '3 1'
    lines t.csv Structure CCO
    fails "no column named 'smiles'" inspect t.csv
}

another_layout_is_named() {
    lines t.txt 'id|smiles' 'a|CCO'
    run inspect t.txt
    says "between commas, semicolons or tabs, with its SMILES under 'id|smiles'"
    lines t.smi 'ethanol CCO'
    run inspect t.smi
    says 'on each line a SMILES, a blank and a name'
}

columns_are_found_by_name_or_listed() {
    lines t.csv Name,Structure,pKa,pka ethanol,CCO,1,2
    run inspect t.csv --smiles structure --id NAME
    prints $header 1,ethanol,ok,3,2,6,0,0
    fails "no column named 'smiles'; name one with --smiles. Its columns are: 'Name', 'Structure', 'pKa', 'pka'" inspect t.csv
    fails "no column named 'y'. Its columns are: 'Name', 'Structure'" fit t.csv --smiles Structure --target y -o m
    fails "more than one column named 'PKA'" fit t.csv --smiles Structure --target PKA -o m
    lines t.csv 'smiles,Log S,log_p,logP' C,1,2,3
    targets_of logS 1 t.csv
    targets_of LOGP 3 t.csv
    lines t.csv 'Isomeric SMILES,Canonical SMILES' C,C
    fails "more than one column named 'smiles'" inspect t.csv
}

a_bad_record_keeps_its_row() {
    lines t.csv id,smiles,y a,C1CC,1 '' b,,2 'c,CC O,3' d,1,4-dioxane,CCO,4 '"e,C,5' f,CC,6
    run inspect t.csv
    column_is row '1 2 3 4 5 6'
    holds grep -q '^1,a,"*position 2: .*,,,,,$' out
    holds grep -q '^5,"""e",ok,1,' out
    says 't.csv, row 2 (line 4): the SMILES is empty'
    says 'row 3 (line 5): position 3: white space inside'
    says 'row 4 (line 6): 5 cells under a header of 3'
    says '4 of 6 records are bad'
    fails 'as --strict asks' inspect t.csv --strict
}

an_unquoted_decimal_comma_is_not_cut_short() {
    lines t.csv smiles,y,note C,1.5, CC,78,4, CCC,2.5,
    targets_are '1.5 2.5' t.csv
    says 'row 2 (line 3): 4 cells under a header of 3'
}

doubtful_numbers_are_named() {
    lines t.csv 'smiles;y' 'C;1.5' 'C;>1000' 'C;1,234' 'C;inf' 'C;1e999' 'C;12 mM' 'C;1-2' 'C;0x10' \
        'C;(5)' 'C;1.234' 'C;NaN'
    targets_are '1.5 1.234' t.csv
    says "row 2 (line 3): the target '>1000' is a limit"
    says "row 3 (line 4): the target '1,234' may hold thousands or decimals"
    says "'1e999' is too large"
    says "'12 mM' is not a plain number"
    says '8 of 11 records are bad'
    fails 'is a limit' fit t.csv --target y --strict -o m
}

a_qualifier_may_have_a_column_of_its_own() {
    lines t.csv 'Smiles,Standard Relation,Standard Value,Weight,Weight_qualifier' \
        "C,'>',1000,16," "CC,'=',12.5,30,~" "CCC,'<=',,44,="
    targets_of standard_value 12.5 t.csv
    says "row 1 (line 2): the target '> 1000' is a limit"
    says 'left out 1 row with no target'
    targets_of weight '16 44' t.csv
    { sd_record a O "$(printf '5\n\n> <Y modifier>\n<')" && sd_record b N 6; } >t.sdf
    targets_are 6 t.sdf
    says "the target '< 5' is a limit"
}

the_column_or_an_option_settles_the_decimal_mark() {
    lines t.csv 'smiles;y' 'C;0,5' 'C;1,234' 'C;2.500'
    targets_are '0.5 1.234' t.csv
    says "'2.500' may hold"
    targets_are '0.5 1.234 2500' t.csv --decimal comma
    lines t.csv 'smiles;y' 'C;950' 'C;1,234'
    targets_are '950' t.csv
    targets_are '950 1234' t.csv --decimal point
    lines t.csv 'smiles;y' 'C;950' 'C;1.234'
    targets_are '950' t.csv
    tr ';' '\t' <t.csv >t.tsv
    targets_are '950 1.234' t.tsv
    says "row 2: '1.234' and its like are read as decimals"
    tr ';' , <t.csv >commas.csv
    targets_are '950 1.234' commas.csv
    holds test ! -s err
}

what_is_no_table_says_what_to_do() {
    printf '\377\376s\0m\0' >wide.csv
    fails 'UTF-16 text; open it in a spreadsheet and save it as "CSV UTF-8"' inspect wide.csv
    printf 'PK\3\4....' >book.xlsx
    fails 'save the sheet as "CSV UTF-8"' inspect book.xlsx
    printf '\37\213..' >list.gz
    fails 'compressed' inspect list.gz
    : >empty.csv
    fails 'empty.csv is empty' inspect empty.csv
    lines bare.csv smiles,y
    fails 'bare.csv has no records' fit bare.csv --target y -o m
    fails 'cannot read absent.csv' inspect absent.csv
}

long_lines_are_refused() {
    awk 'BEGIN { text = "("; for (i = 0; i < 20; i++) text = text text; print text }' >deep.smi
    run inspect deep.smi
    says '1 of 1 record is bad'
    tr -d '\n' <deep.smi >one
    cat one one one one one one >six
    cat six six six >long.smi
    fails 'line 1: a line or record is longer than the limit of 16 MB' inspect long.smi
}

text_stays_text() {
    printf 'id,smiles\n=1+1,C\n@x,C\n-5,C\n-a,C\n"a;=b",C\n"two\r\nlines",C\n\351t\351,C\n' >t.csv
    run inspect t.csv
    sed 's/,ok,1,0,4,0,0$//' out >ids && mv ids out
    prints $header "1,'=1+1" "2,'@x" 3,-5 "4,'-a" '5,"a;=b"' '6,"two' 'lines"' "$(printf '7,\351t\351')"
    printf 'smiles,y\nC,\033[2J\n' >t.csv
    fails "the target '?[2J'" fit t.csv --target y -o m
}

# sd_record TITLE ELEMENT VALUE: a carbon bonded to that element.
sd_record() {
    printf '%s\n\n\n  2  1  0  0  0  0  0  0  0  0999 V2000\n' "$1"
    printf '    0.0000    0.0000    0.0000 %-3s 0  0\n' C "$2"
    printf '  1  2  1  0\nM  END\n> <Code>\n%s\n\n> <Y>\n%s\n\n$$$$\n' "C$2" "$3"
}

sd_files_bring_titles_and_fields() {
    { sd_record methanol O 64,7 && sd_record broken Xx 1 && sd_record '' N -6; } >t.sdf
    run inspect t.sdf
    column_is id 'methanol broken 3'
    holds test "$(cell 3 hydrogens)" = 5
    says 't.sdf, row 2 (line 21)'
    run inspect - --id code <t.sdf
    column_is id 'CO CXx CN'
    targets_are '64.7 -6' t.sdf
    fails "no data field named 'z'. Its fields are: 'Code', 'Y'" fit t.sdf --target z -o m
    sd_record methanol O 1 >t.mol
    run distance t.mol OC
    column_is distance 0
}

a_long_sd_file_is_read_across_buffers() {
    sd_record m O 1 >t.sdf
    for _ in 1 2 3 4 5 6 7 8 9 10 11; do cat t.sdf t.sdf >twice && mv twice t.sdf; done
    run inspect t.sdf --strict
    holds test "$(grep -c ',m,ok,2,1,4,0,0$' out)" -eq 2048
}

every_command_takes_an_sd_file() {
    { sd_record ol O 65 && sd_record amine N -6 && sd_record ane C -89 && sd_record thiol S 6; } >t.sdf
    { sd_record bromide Br 4 && sd_record broken Xx 1; } >new.sdf
    run fit t.sdf --target y -o m
    run evaluate t.sdf --target y --report r.html
    holds grep -q '>thiol<' r.html
    run predict m new.sdf
    column_is id 'bromide broken'
    run suggest m new.sdf --explore
    column_is id bromide
    run update m new.sdf --target y -o m
    says 'to 5 molecules'
    run search OC t.sdf --top 1
    column_is id ol
    run matrix new.sdf t.sdf --exact
    near "$(cell 1 thiol)" 3
}

try every_spelling_of_a_table_gives_the_clean_result a_list_needs_no_header_and_no_name \
    a_list_is_known_without_its_ending another_layout_is_named \
    a_qualifier_may_have_a_column_of_its_own columns_are_found_by_name_or_listed a_bad_record_keeps_its_row \
    an_unquoted_decimal_comma_is_not_cut_short doubtful_numbers_are_named \
    the_column_or_an_option_settles_the_decimal_mark what_is_no_table_says_what_to_do \
    long_lines_are_refused text_stays_text sd_files_bring_titles_and_fields \
    a_long_sd_file_is_read_across_buffers every_command_takes_an_sd_file
