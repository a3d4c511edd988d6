#!/bin/sh
# shellcheck disable=SC2016 # a dollar in single quotes is awk's
# fit, predict, update, suggest and evaluate, on chains whose value is a sum over their atoms.
. tests/cli.sh

# 10 for each carbon and 50 for a hydroxyl, with a little noise. Heptanol is left out.
awk 'BEGIN {
    print "id,smiles,y,kind"
    for (n = 1; n <= 12; n++) {
        chain = chain "C"
        print "alkane" n "," chain "," 10 * n + n % 3 / 5 ",oil"
        if (n != 7)
            print "alcohol" n "," chain "O," 10 * n + 50 - n % 2 / 5 "," (n % 2 ? "polar" : "Polar")
    }
}' >chains.csv
lines new.smi 'OCCCCCCC heptanol' 'C( broken' 'CCCC butane' 'CC[Se]C selenide'
run fit chains.csv --target y -o chains.model

a_model_predicts_what_it_has_not_seen() {
    run predict chains.model new.smi
    holds grep -qx row,id,smiles,status,mean,sd,lower95,upper95,nearest,nearest_distance,in_domain out
    near "$(cell 1 mean)" 120 3
    true_that "$(cell 1 lower95) < 120 && 120 < $(cell 1 upper95) && $(cell 1 sd) < $(cell 4 sd)"
    holds grep -q '^2,broken,C(,.*position.*,,,,,,,$' out
    holds grep -q '^3,butane,CCCC,ok,.*,alkane4,0,1$' out
    holds test "$(cell 4 in_domain)" = 0
    mean=$(cell 1 mean)
    run predict chains.model CCCCCCCO --threads 1
    column_is mean "$mean"
}

predictions_stream_in_order() {
    awk 'BEGIN { for (i = 1; i <= 1100; i++) print (i == 513 ? "X" : i % 2 ? "C" : "CO") }' >many.smi
    run predict chains.model - <many.smi
    holds awk -F, 'NR > 1 && ($1 != NR - 1 || ($1 != 513 && ($5 < 35) != $1 % 2)) { exit 1 }
        END { exit NR != 1101 }' out
    says '1 of 1100 records is bad'
}

a_damaged_model_is_refused() {
    dd if=chains.model of=cut.model bs=500 count=1 2>/dev/null
    fails 'cut.model: the file is damaged: it is cut short' predict cut.model new.smi
    cp chains.model altered.model
    printf 'changed' | dd of=altered.model bs=1 seek=300 conv=notrunc 2>/dev/null
    fails 'checksum' predict altered.model new.smi
    fails 'not a file that gospa saved' predict new.smi chains.model
    awk 'BEGIN { for (i = 0; i < 300000; i++) print "C" }' >long.smi
    { fails 'not a file that gospa saved' predict - C && cat >unread; } <long.smi
    holds test -s unread
    fails 'where molecules were expected' inspect chains.model
}

a_fit_needs_targets_that_vary() {
    lines t.csv smiles,y C,1 CC,1 CCC,1
    fails 'the same' fit t.csv --target y -o m
    lines t.csv smiles,y C,NA CC,
    fails 'no sound record with a target' fit t.csv --target y -o m
    lines t.csv smiles,y C,low CC,high
    fails 'if the target is a class, give --classify' fit t.csv --target y -o m
    holds test ! -e m
    sed 's/oil$/0/; s/.olar$/1/' chains.csv >t.csv
    run fit t.csv --target kind -o m
    says 'only two values'
}

a_fit_names_outliers_and_disagreements() {
    { cat chains.csv && echo 'typo,C(C)CCCC,600,oil'; } >t.csv
    run fit t.csv --target y -o m
    says 'fitted the hybrid kernel to 24 molecules'
    says 'likely outlier: row 24 (id typo) has 600'
    says 'identical molecules disagree: row 11 (id alkane6) has 60, and row 24 (id typo) has 600'
}

options_reach_the_model() {
    run fit chains.csv --target y -o m --kernel gospa --epsilon 0.7 --length 25 --landmarks 9 --largest-fragment
    says 'fitted the gospa kernel to 23 molecules, through 9 landmarks'
    says 'epsilon 0.7, length 25'
    run predict m 'CCCC.[Na+]'
    column_is in_domain 1
}

a_classifier_names_a_class() {
    run fit chains.csv --target kind --classify -o classes.model
    says '2 classes'
    run predict classes.model new.smi
    holds grep -qx row,id,smiles,status,class,probability,nearest,nearest_distance,in_domain out
    holds test "$(cell 1 class) $(cell 3 class)" = 'polar oil'
    true_that "$(cell 1 probability) > 0.5 && $(cell 1 probability) <= 1"
    lines more.csv smiles,kind OCCO,POLAR
    run update classes.model more.csv --target kind -o classes.model
    says '2 classes'
}

other_kernels_share_the_commands() {
    run fit chains.csv --target y --kernel wl -o wl.model
    run predict wl.model new.smi
    near "$(cell 1 mean)" 120 10
    fails 'needs a model of molecules' suggest wl.model new.smi --explore
}

an_update_learns_the_new_rows() {
    cp chains.model growing.model
    lines more.csv id,smiles,y se,'CC[Se]C,200'
    run update growing.model more.csv --target y -o growing.model
    says 'to 24 molecules'
    run predict growing.model 'C[Se]CC'
    near "$(cell 1 mean)" 200 20
    column_is nearest se
    run fit chains.csv --target y -o m
    before=$(grep epsilon err)
    run update m more.csv --target y --hold -o m
    says "$before"
}

a_grown_file_adds_only_its_new_rows() {
    lines more.csv id,smiles,y,kind alkane2,CC,21,oil again,CCC,30,oil alkane4,CCCN,40.2,polar
    run update chains.model more.csv --target y -o expected.model
    says 'added 3 measurements'
    { cat chains.csv && sed 1d more.csv; } >grown.csv
    run update chains.model grown.csv --target y -o grown.model
    says 'left out 23 rows that the model holds already'
    holds cmp -s grown.model expected.model
    run update chains.model chains.csv --target y -o same.model
    holds cmp -s same.model chains.model
}

rows_without_ids_are_known_wherever_they_move() {
    cut -d, -f2,3 chains.csv >nameless.csv
    run fit nameless.csv --target y -o nameless.model
    { echo smiles,y && echo CCCN,40.2 && echo CCC,30 && sed 1d nameless.csv | sort; } >sorted.csv
    run update nameless.model sorted.csv --target y -o sorted.model
    says 'left out 23 rows that the model holds already'
    says 'added 2 measurements'
}

a_replicate_may_be_named_like_its_row() {
    lines numbered.csv id,smiles,y 1,CCC,30
    run update chains.model numbered.csv --target y -o numbered.model
    says 'added 1 measurement'
}

suggestions_follow_the_goal() {
    lines pool.smi 'CC(C)C low' 'CCCC measured' 'C( broken' 'OCCCCCCCCCCCCC high' 'CCCCCCCCCCCCCO twin'
    run suggest chains.model pool.smi --batch 1 --maximize
    holds grep -qx rank,row,id,smiles,mean,sd,score out
    column_is id high
    column_is row 4
    says 'left out 1 bad record'
    run suggest chains.model pool.smi --batch 5 --minimize
    column_is id 'low high'
    says 'only 2 of the candidates'
}

# The figures, worked out again from the predictions of one split.
scores_of_split() {
    awk -F, -v wanted="$1" '
        NR == FNR { y[FNR - 1] = $3; next }
        $2 == wanted { n++; delete y[$3]; e = $6 - $5; squares += e * e; sizes += (e < 0 ? -e : e)
                       loss += log($7) + (e / $7)^2 / 2 }
        END { delete y[0]; for (i in y) { m++; sum += y[i]; sum2 += y[i]^2 }
              variance = sum2 / m - (sum / m)^2
              print sqrt(squares / n), sizes / n, loss / n + log(8 * atan2(1, 1) / variance) / 2 }
    ' chains.csv predictions.csv
}

evaluate_scores_the_given_splits() {
    printf '3 8 15\r\n\r\n# two rows\r\n20,5\r\n' >splits
    run evaluate chains.csv --target y --splits splits --kernel hybrid,gospa --predictions predictions.csv
    holds grep -qx kernel,rmse,rmse_se,mae,nlpd,coverage95,seconds out
    column_is kernel 'hybrid gospa'
    grep -v ^hybrid predictions.csv >second && mv second predictions.csv
    holds test "$(cut -d, -f 3 predictions.csv | tr '\n' ' ')" = 'row 3 8 15 5 20 '
    # shellcheck disable=SC2046
    set -- $(scores_of_split 1) $(scores_of_split 2)
    near "$(cell 2 rmse)" "($1 + $4) / 2" 1e-3
    near "$(cell 2 rmse_se)" "sqrt(($1 - $4)^2) / 2" 1e-3
    near "$(cell 2 mae)" "($2 + $5) / 2" 1e-3
    near "$(cell 2 nlpd)" "($3 + $6) / 2" 1e-3
    run evaluate chains.csv --target y --splits splits --kernel gospa --per-split
    column_is split '1 2'
    near "$(cell 2 rmse)" "$4" 1e-3
}

a_split_is_a_fit_to_the_other_rows() {
    lines splits 3
    run evaluate chains.csv --target y --splits splits --predictions predictions.csv
    grep -v ^alkane2, chains.csv >rest.csv
    run fit rest.csv --target y -o m
    run predict m CC
    column_is mean "$(cell 1 mean predictions.csv)"
}

bad_splits_are_refused() {
    lines splits '1 2' '0 3'
    fails "splits, line 2: '0' is no row; they run from 1 to 23" evaluate chains.csv --target y --splits splits
    lines splits '1 24'
    fails "'24' is no row" evaluate chains.csv --target y --splits splits
    lines splits '4 4'
    fails 'row 4 is there twice' evaluate chains.csv --target y --splits splits
    : >splits
    fails 'has no splits' evaluate chains.csv --target y --splits splits
}

folds_keep_identical_molecules_together() {
    { cat chains.csv && sed -n 's/^alcohol\([0-9]*\),\(C*\)O/twin\1,O\2/p' chains.csv; } >twins.csv
    run evaluate twins.csv --target y --kernel counts --folds 3 --repeats 2 --predictions predictions.csv
    holds awk -F, 'NR > 1 { tested[$3]++; number = $4; sub(/[a-z]*/, "", number) }
        $4 ~ /^alcohol/ { a[$2, number] } $4 ~ /^twin/ && !(($2, number) in a) { exit 1 }
        END { for (row = 1; row <= 34; row++) if (tested[row] != 2) exit 1 }' predictions.csv
    run evaluate twins.csv --target y --kernel counts --folds 3 --repeats 2 --predictions other.csv --seed 1
    holds test "$(cut -d, -f 3 other.csv)" != "$(cut -d, -f 3 predictions.csv)"
}

folds_share_out_the_classes() {
    run evaluate chains.csv --target kind --classify --folds 4 --predictions predictions.csv --report r.html
    holds grep -qx kernel,accuracy,accuracy_se,log_loss,seconds out
    holds test "$(grep -c '^hybrid,[1-4],[0-9]*,alkane' predictions.csv)" -eq 12
    holds test "$(grep -c '^hybrid,4,[0-9]*,alkane' predictions.csv)" -eq 3
    near "$(cell 1 accuracy)" "$(awk -F, 'NR > 1 { right += $5 == $6 } END { print right / 23 }' predictions.csv)" 1e-5
    near "$(cell 1 log_loss)" "$(awk -F, 'NR > 1 { sum -= log($5 == $6 ? $7 : 1 - $7) } END { print sum / 23 }' predictions.csv)" 1e-4
    holds grep -q 'share that is right' r.html
}

a_report_keeps_names_as_text() {
    sed 's/^alkane/<script>\&/; 1s/,y,/,<i>y,/' chains.csv >marked.csv
    run evaluate marked.csv --target '<i>y' --kernel counts --folds 2 --report r.html
    holds test "$(grep -cE '<script|<i>|http' r.html)" -eq 0
    holds grep -q 'guessing the mean has an RMSE of 42\.98' r.html
    holds grep -q '&#60;script&#62;&#38;3<' r.html
    holds test "$(grep -c -e "<circle class='hit'" -e "<circle class='miss'" r.html)" -eq 23
}

try a_model_predicts_what_it_has_not_seen predictions_stream_in_order a_damaged_model_is_refused \
    a_fit_needs_targets_that_vary a_fit_names_outliers_and_disagreements options_reach_the_model \
    a_classifier_names_a_class other_kernels_share_the_commands an_update_learns_the_new_rows \
    a_grown_file_adds_only_its_new_rows a_replicate_may_be_named_like_its_row \
    rows_without_ids_are_known_wherever_they_move suggestions_follow_the_goal \
    evaluate_scores_the_given_splits a_split_is_a_fit_to_the_other_rows \
    bad_splits_are_refused folds_keep_identical_molecules_together folds_share_out_the_classes \
    a_report_keeps_names_as_text
