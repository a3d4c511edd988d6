#!/bin/sh
# Cross-validation on the smaller graph sets, and the Tanimoto baseline beside its published error.
# shellcheck disable=SC2317
data=$(cd "${SHARED:-../shared}/data" && pwd) || exit 1
. tests/cli.sh

mlg_classifies() {
    for case in MUTAG:5:0.86 PTC:5:0.61 PROTEINS:1:0.74; do
        run evaluate "$data/graphs/${case%%:*}" --repeats "$(echo "$case" | cut -d: -f2)"
        true_that "$(cell 1 accuracy) >= ${case##*:}"
    done
}

# published SET TARGET RMSE
published() {
    run evaluate "$data/molecules/$1.csv" --target "$2" --splits "$data/splits/$1.txt" --kernel tanimoto
    near "$(cell 1 rmse)" "$3" "0.1 * $3"
}

tanimoto_is_the_published_baseline() {
    published esol 'measured log solubility in mols per litre' 1.02
    published freesolv expt 1.88
    published photoswitch 'E isomer pi-pi* wavelength in nm' 23.42
}

try mlg_classifies tanimoto_is_the_published_baseline
