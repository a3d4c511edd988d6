#!/bin/sh
# distance, matrix and search. With c = 3, p = 2 and epsilon = 1.4, another element costs 9, an
# unassigned atom 4.5, a bond of another order 1.96, and a bond to an unassigned atom 0.98.
. tests/cli.sh
lines t.csv id,smiles,y methane,C,a ring,C1C,a ethane,CC,b ethene,C=C,B water,O,a
lines two.smi 'CC ethane' 'N ammonia'

a_distance_lies_between_its_bounds() {
    run distance C CC
    holds grep -qx row,status,distance,lower,upper out
    true_that "$(cell 1 lower)^2 <= 5.48 && 5.48 <= $(cell 1 upper)^2"
    near "$(cell 1 distance)" 'sqrt(5.48)' 0.002
    run distance C CC --exact --c 2 --p 1 --epsilon 0.5
    near "$(cell 1 distance)" 1.25
    run distance C CC --epsilon 0
    near "$(cell 1 distance)" 'sqrt(4.5)' 0.002
    run distance CCO.Cl OCC --largest-fragment
    prints row,status,distance,lower,upper 1,ok,0,0,0
    run distance C O --hydrogens --exact --epsilon 0
    near "$(cell 1 distance)" 'sqrt(18)'
    fails "'C1C' is no file, and as a SMILES it is bad: position" distance C C1C
}

an_explanation_has_parts_similarities_and_a_mapping() {
    run distance '[H]OC=CCl' 'NCCO' --explain --length 5 --svg why.svg
    near "$(cell 1 distance)" 'sqrt(10.96)'
    near "$(cell 1 node)" 9
    near "$(cell 1 missed)" 0
    near "$(cell 1 edge)" 1.96
    near "$(cell 1 similarity)" 'exp(-10.96 / 5)'
    near "$(cell 1 node_similarity)" 'exp(-9 / 5)'
    near "$(cell 1 edge_similarity)" 'exp(-1.96 / 5)'
    column_is mapping '2>4 3>3 4>2 5>1'
    holds grep -q '</svg>' why.svg
    run distance C CC --explain
    near "$(cell 1 false)" 4.5
    near "$(cell 1 unassigned_similarity)" 'exp(-0.45)'
    fails 'one pair' distance C two.smi --svg none.svg
    holds test ! -e none.svg
}

the_integer_distance_tells_a_ring_from_two() {
    run distance C1CCCCC1 C1CC1.C1CC1 --explain
    near "$(cell 1 distance)" 0 1e-6
    near "$(cell 1 mapping_distance)" 'sqrt(4 * 1.96)'
    run distance C1CCCCC1 C1CC1.C1CC1 --integer
    near "$(cell 1 distance)" 'sqrt(4 * 1.96)'
    run distance 'CC(C)Cc1ccc(cc1)C(C)C(=O)O' 'C1CC2CCC1CC2CCNC1CC1' --integer --effort 1e-9
    column_is status unfinished
    says 'reached the work limit'
    true_that "$(cell 1 lower) < $(cell 1 upper)"
}

pairs_come_from_a_table_or_two_files() {
    lines pairs.csv 'note;B;A' 'x;O;C' 'y;C(;C' 'z;C=C;CC' 'w;C;C;C'
    run distance --pairs pairs.csv --exact
    near "$(cell 1 distance)" 3
    near "$(cell 3 distance)" 1.4
    holds grep -q '^2,"*b: position 2: .*,,,$' out
    says '2 of 4 records are bad'
    fails "no column named 'a'" distance --pairs two.smi
    run distance t.csv C --exact
    column_is row '1 2 3 4 5'
    near "$(cell 5 distance)" 3
    run distance two.smi two.smi
    column_is distance '0 0'
    fails 'cannot be paired row by row' distance t.csv two.smi
}

a_matrix_has_empty_cells_for_a_bad_record() {
    run matrix t.csv --exact
    holds grep -qx id,methane,ring,ethane,ethene,water out
    holds grep -qx ring,,,,, out
    column_is ring '    '
    near "$(cell 3 ethene)" 1.4
    near "$(cell 4 ethane)" 1.4
    near "$(cell 5 water)" 0
    run matrix t.csv two.smi --exact --kernel gospa
    holds grep -qx id,ethane,ammonia out
    near "$(cell 1 ammonia)" 'exp(-0.3)'
    run matrix t.csv two.smi --exact --kernel gospa --power 2 --length 4
    near "$(cell 1 ethane)" 'exp(-5.48 / 4)'
}

a_record_beyond_a_limit_is_named() {
    awk 'BEGIN { for (i = 0; i < 700; i++) { chain = chain "NCO"; if (i == 99) print "C\n" chain }
                 print chain }' >large.smi
    run matrix large.smi
    says 'row 3 (line 3): 2100 atoms are beyond the limit of 2048'
    fails 'large.smi, row 2: the graphs have 300 and 300' matrix large.smi --exact
    run distance large.smi large.smi --explain
    holds grep -q '^2,"the graphs have 300 and 300' out
}

the_parts_multiply_to_the_similarity() {
    for part in node unassigned edge; do run matrix t.csv two.smi --part $part -o $part.csv; done
    near "$(cell 5 ethane node.csv)" 1 # three unassigned atoms cost less than O for C
    near "$(cell 5 ethane unassigned.csv)" 'exp(-1.35)'
    near "$(cell 5 ammonia node.csv)" 'exp(-0.9)'
    near "$(cell 1 ethane unassigned.csv)" 'exp(-0.45)'
    near "$(cell 1 ethane edge.csv)" 'exp(-0.098)'
}

other_programs_formats() {
    lines one.smi C
    run matrix one.smi two.smi --exact -o m.npy
    run matrix one.smi two.smi --exact --format npy
    holds cmp -s out m.npy
    holds test "$(wc -c <m.npy)" -eq 144
    holds test "$(od -An -tx1 -N10 m.npy | tr -d ' ')" = 934e554d505901007600
    holds grep -q "{'descr': '<f8', 'fortran_order': False, 'shape': (1, 2), }" m.npy
    holds test "$(od -An -tx1 -j142 m.npy | tr -d ' ')" = 0840 # the top of 3
    lines classes.csv smiles,y C,on C1,on C,OFF C,ON C,
    run matrix classes.csv --kernel gospa --length 1 --format libsvm --target y --classify
    prints '2 0:1 1:1 2:1 3:1' '1 0:2 1:1 2:1 3:1' '2 0:3 1:1 2:1 3:1'
    says "label 2 is the class 'on'"
}

a_target_fits_the_length() {
    molecules 20 m.csv
    run matrix m.csv --kernel gospa --target y --exact
    length=$(sed -n "s/.*the length fitted to 'y' is //p" err)
    near "$(cell 2 m3)" "exp(-3 / $length)"
    true_that "$length != 10"
    sed 3q m.csv >test.csv
    run matrix test.csv m.csv --kernel gospa --target y --exact
    says "the length fitted to 'y' is $length"
}

a_tu_folder_gives_labels_or_attributes() {
    mkdir set
    lines set/S_A.txt '1, 2' '2, 1'
    lines set/S_graph_indicator.txt 1 1 2 2
    lines set/S_graph_labels.txt -1 1
    lines set/S_node_labels.txt 0 0 0 0
    lines set/S_node_attributes.txt '0, 0' '0, 0' '0, 0' '0.6, 0.8'
    run inspect set
    column_is bonds '1 0'
    run matrix set --exact
    near "$(cell 1 2)" 1.4
    run matrix set --exact --attributes
    near "$(cell 1 2)" 'sqrt(2.96)'
    run distance set set
    column_is distance '0 0'
    run matrix set --kernel mlg --format libsvm
    holds grep -q '^-1 0:1 1:1 2:0\.' out
    fails 'needs molecules' fit set --kernel hybrid -o m
    fails 'their labels are not elements' search C set
    fails 'their labels are not elements' matrix set two.smi
    fails 'no hydrogens to add' matrix set --hydrogens
    fails 'two.smi is no TU folder' matrix two.smi --attributes
    cp set/S_graph_indicator.txt set/T_graph_indicator.txt
    fails 'keep one set in a folder' inspect set
}

search_ranks_the_library() {
    run search CC t.csv --top 3
    holds grep -qx query,rank,row,id,smiles,distance out
    column_is id 'ethane ethene methane'
    column_is row '3 4 1'
    near "$(cell 2 distance)" 1.4 0.002
    says 'left out 1 bad record'
    run search two.smi t.csv --within 2
    column_is query 'ethane ethane'
    run search two.smi t.csv --top 1
    column_is query 'ethane ammonia'
    column_is rank '1 1'
    run search C t.csv --top 99
    column_is rank '1 2 3 4'
}

try a_distance_lies_between_its_bounds an_explanation_has_parts_similarities_and_a_mapping \
    the_integer_distance_tells_a_ring_from_two pairs_come_from_a_table_or_two_files \
    a_matrix_has_empty_cells_for_a_bad_record the_parts_multiply_to_the_similarity \
    other_programs_formats a_target_fits_the_length a_tu_folder_gives_labels_or_attributes \
    search_ranks_the_library a_record_beyond_a_limit_is_named
