#!/bin/sh
# shellcheck disable=SC2016 # a dollar in single quotes is awk's
# The program on the Laplacian kernels, the baselines and TU folders.
# shellcheck disable=SC2317
. tests/cli.sh
cp "$top/tests/samples/baselines/molecules.smi" "$top/tests/samples/baselines/expected.csv" .
cp -R "$top/tests/samples/shapes" .

# Two matrices with no header agree, their first columns aside: agree FILE FILE WITHIN.
agree() {
    holds awk -F, -v within="$3" '
        NR == FNR { rows[++count] = $0; next }
        { wrong += split(rows[FNR], other) != NF
          for (i = 2; i <= NF; i++) wrong += $i == "" || ($i - other[i])^2 > within^2 }
        END { exit wrong || count < 2 || NR != 2 * count }' "$1" "$2"
}

# Keeps a matrix without its header: matrix_to FILE ARGUMENTS.
matrix_to() {
    kept=$1
    shift
    run matrix "$@"
    sed 1d out >"$kept"
}

baselines_give_independent_values() {
    for kernel in $(cut -d, -f1 expected.csv | uniq); do
        grep "^$kernel," expected.csv >wanted
        matrix_to square molecules.smi --kernel "$kernel"
        agree wanted square 1e-7
        matrix_to queried molecules.smi molecules.smi --kernel "$kernel"
        agree wanted queried 1e-7
    done
}

# Two of these molecules have a dozen bits or more between them, so a collision is worth under 0.1.
folding_only_adds_collisions() {
    grep '^tanimoto-unfolded,' expected.csv >wanted
    matrix_to folded molecules.smi --kernel tanimoto
    agree wanted folded 0.1
    awk 'BEGIN { split("C N O,S P [Se]", sets, ",")
        for (m = 1; m <= 2; m++) { split(sets[m], atoms, " ")
            for (i = 0; i < 100; i++) printf "%s", atoms[1 + int(i * i * i / 17) % 3]
            print "" } }' >chains.smi
    run matrix chains.smi --kernel tanimoto-unfolded
    near "$(cell 1 2)" 0
    run matrix chains.smi --kernel tanimoto
    true_that "$(cell 1 2) > 0.005 && $(cell 1 2) < 0.15"
}

# Lone atoms have S = diag(1/eta + gamma, gamma), or the reverse.
flg_by_hand() {
    lines atoms.smi C O
    run matrix atoms.smi --kernel flg --eta 0.5 --gamma 2
    near "$(cell 1 2)" 'sqrt(4 * 2) / 3'
}

mlg_options_reach_the_kernel() {
    matrix_to plain shapes --kernel mlg --exact
    matrix_to sampled shapes --kernel mlg --samples 1000 --dimensions 1000
    agree plain sampled 1e-7
    matrix_to plain shapes --kernel mlg --levels 3 --samples 9
    for option in '--levels 1' '--radius 2' '--eta 1' '--gamma 1' '--samples 3' '--dimensions 2' \
        --hop-weighting --doubling '--seed 1' --attributes; do
        # shellcheck disable=SC2086
        # shellcheck disable=SC2046 # the options are split into words
        matrix_to changed shapes --kernel mlg $(printf '%s\n' '--levels 3' '--samples 9' |
            grep -v -e "^${option%% *}") $option
        cmp -s plain changed && complain "$option changes nothing"
    done
    matrix_to plain shapes --kernel flg --exact
    matrix_to sampled shapes --kernel mlg --levels 0
    agree plain sampled 1e-9
}

# A trial shares the Gram matrix of all records, and a stored model computes its rows afresh.
a_stored_model_predicts_as_a_trial_does() {
    molecules 24 all.csv
    head -n 22 all.csv >training.csv
    sed 2,22d all.csv >test.csv
    lines split '22 23 24'
    for choice in flg 'flg --exact' 'mlg --exact' 'mlg --exact --hop-weighting --doubling' tanimoto \
        tanimoto-unfolded wl 'wl --hydrogens' shortest-path neighbourhood-hash vertex-histogram \
        edge-histogram subsequence; do
        # shellcheck disable=SC2086
        set -- --target y --kernel $choice
        run evaluate all.csv "$@" --splits split --predictions trial
        run fit training.csv "$@" -o model
        run predict model test.csv
        cut -d, -f2,5,6 out | sed 1d >predicted
        cut -d, -f4,6,7 trial | sed 1d >wanted
        agree wanted predicted 1e-3
    done
}

sampled_models_know_their_domain() {
    molecules 30 training.csv
    lines queries.smi CON CONCl
    for kernel in mlg mlg-mixture; do
        run fit training.csv --target y --kernel $kernel -o model
        run predict model queries.smi
        column_is in_domain '1 0'
        holds test "$(cell 1 nearest)" = m14
        near "$(cell 1 nearest_distance)" 0 1e-5
        near "$(cell 1 mean)" 2.2 1
    done
}

graphs_are_classified() {
    classes=$(tr '\n' ' ' <shapes/shapes_graph_labels.txt)
    for choice in mlg 'mlg --attributes' 'mlg --exact --attributes' mlg-mixture wl gospa; do
        # shellcheck disable=SC2086
        run fit shapes --kernel $choice -o model
        run predict model shapes
        column_is class "${classes% }"
    done
    run evaluate shapes --folds 4
    column_is kernel mlg
    true_that "$(cell 1 accuracy) >= 0.9"
}

# A folder of one node, two nodes with no edge, and a triangle.
tiny_folder() {
    rm -rf tiny
    mkdir tiny
    lines tiny/t_graph_indicator.txt 1 2 2 3 3 3
    lines tiny/t_A.txt '4, 5' '5, 6' '6, 4'
    lines tiny/t_graph_labels.txt 1 2 2
    lines tiny/t_node_labels.txt 0 0 0 0 0 0
}

# With one label, S = n / eta + gamma whatever the edges.
tiny_graphs_are_sound() {
    tiny_folder
    run matrix tiny --kernel flg
    says 't_A.txt has no edge for 1 graph of several nodes'
    near "$(cell 1 3)" '(10.1 * 30.1)^0.25 / sqrt(20.1)'
    matrix_to sampled tiny --kernel mlg
    matrix_to exact tiny --kernel mlg --exact
    agree sampled exact 1e-9
    rm tiny/t_node_labels.txt
    run matrix tiny --kernel vertex-histogram
    says 't_node_labels.txt is missing'
    prints id,1,2,3 1,1,2,0 2,2,4,0 3,0,0,9
}

faulty_folders_are_refused() {
    for part in A graph_indicator; do
        tiny_folder
        rm tiny/t_$part.txt
        fails "t_$part.txt is missing" evaluate tiny
    done
    tiny_folder
    fails 't_node_attributes.txt is missing' evaluate tiny --attributes
    rm tiny/t_graph_labels.txt
    fails 't_graph_labels.txt is missing' evaluate tiny
    lines tiny/t_A.txt '4, 5' '3, 4'
    fails 't_A.txt, line 2: the edge joins node 3 of graph 2 to node 4 of graph 3' evaluate tiny
    mkdir empty
    fails 'no TU folder' evaluate empty
}

kernels_say_what_they_need() {
    fails 'needs molecules' matrix shapes --kernel tanimoto
    fails 'needs a SMILES' matrix shapes --kernel subsequence
    misused 'not --attributes' matrix shapes --kernel wl --attributes
    misused '--gamma' matrix shapes --kernel mlg --gamma 0
    misused '--exact goes with' evaluate shapes --kernel mlg-mixture --exact
    fails 'raise eta' matrix shapes --kernel mlg --eta 1e-200
}

try baselines_give_independent_values folding_only_adds_collisions flg_by_hand \
    mlg_options_reach_the_kernel a_stored_model_predicts_as_a_trial_does \
    sampled_models_know_their_domain graphs_are_classified tiny_graphs_are_sound \
    faulty_folders_are_refused kernels_say_what_they_need
