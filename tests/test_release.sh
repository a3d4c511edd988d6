#!/bin/sh
# A script written against the program of release 1.0.0, and the files that it saved. Every later
# release must pass it unchanged, so add to it and never edit it.
# test_release.sh --save FOLDER makes such files, with the results that they give.
. tests/cli.sh
stored=$top/${2:-tests/release/1.0.0}
shapes=$top/tests/samples/shapes
lines measured.csv id,smiles,boils,kind methanol,CO,65,alcohol ethanol,CCO,78,alcohol \
    propanol,CCCO,97,alcohol pentanol,CCCCCO,138,alcohol ethylamine,CCN,17,amine \
    butylamine,CCCCN,78,amine aniline,Nc1ccccc1,184,amine
lines new.csv id,smiles,boils butanol,CCCCO,118 propylamine,CCCN,48

# Each line is a file's name, what it learns from, what it predicts, and its options.
each_model() {
    "$1" wl measured.csv new.csv --target boils --kernel wl
    "$1" hash measured.csv new.csv --target kind --classify --kernel neighbourhood-hash
    "$1" subsequence measured.csv new.csv --target boils --kernel subsequence
    "$1" mlg measured.csv new.csv --target boils --kernel mlg --samples 8 --dimensions 3
    "$1" exact-mlg measured.csv new.csv --target boils --kernel mlg --exact --levels 1
    "$1" graphs "$shapes" "$shapes" --kernel gospa
}

save_model() {
    file=$stored/program-$1 training=$2 queries=$3
    shift 3
    run fit "$training" "$@" -o "$file.model"
    run predict "$file.model" "$queries" -o "$file.csv"
}

if [ "${1:-}" = --save ]; then
    each_model save_model
    run matrix measured.csv --distances "$stored/program.kept" -o "$stored/program-matrix.csv"
    exit "${failed:-0}"
fi

# The output has each cell of FILE, and its numbers to 1%. It may have more columns.
agrees_with() {
    awk -F, 'NR == FNR { wanted[rows = FNR] = $0; next }
        {
            for (i = split(wanted[FNR], cells); i > 0; i--)
                if ($i != cells[i] && !(cells[i] + 0 != 0 && ($i / cells[i] - 1)^2 < 1e-4))
                    differs = 1
        }
        END { exit differs || FNR != rows }' "$1" out || complain "the output is not that of $1"
}

check_model() {
    run predict "$stored/program-$1.model" "$3"
    agrees_with "$stored/program-$1.csv"
}

stored_models_predict_as_they_did() {
    each_model check_model
}

kept_distances_are_all_used() {
    cp "$stored/program.kept" kept
    run matrix measured.csv --distances kept
    agrees_with "$stored/program-matrix.csv"
    holds cmp kept "$stored/program.kept"
}

# heads COLUMNS ARGUMENTS
heads() {
    columns=$1
    shift
    run "$@"
    case $(head -n 1 out), in "$columns",*) ;; *) complain "gospa $* lacks $columns" ;; esac
}

columns_keep_their_places() {
    heads row,id,status,atoms,bonds,hydrogens,charge,aromatic_bonds inspect new.csv
    heads row,status,distance,lower,upper distance CCO CCN --c 3 --p 2 --epsilon 1.4 --integer
    parts=node,missed,false,edge,similarity,node_similarity,unassigned_similarity,edge_similarity
    heads row,status,distance,lower,upper,$parts,mapping,mapping_distance distance CCO CCN --explain
    heads id,butanol,propylamine matrix measured.csv new.csv --part edge --length 5
    heads query,rank,row,id,smiles,distance search CCO measured.csv --top 2 --within 9
    run fit measured.csv --target boils --threads 1 --seed 1 --strict -o model
    heads row,id,smiles,status,mean,sd,lower95,upper95,nearest,nearest_distance,in_domain \
        predict model new.csv
    heads rank,row,id,smiles,mean,sd,score suggest model new.csv --batch 1 --maximize
    run update model new.csv --target boils --hold -o model
    heads kernel,rmse,rmse_se,mae,nlpd,coverage95,seconds \
        evaluate measured.csv --target boils --folds 3 --repeats 2 --kernel gospa,counts
    heads kernel,accuracy,accuracy_se,log_loss,seconds \
        evaluate measured.csv --target kind --classify --folds 3
    run fit measured.csv --target kind --classify --landmarks 4 -o model
    heads row,id,smiles,status,class,probability,nearest,nearest_distance,in_domain \
        predict model new.csv
}

try stored_models_predict_as_they_did kept_distances_are_all_used columns_keep_their_places
