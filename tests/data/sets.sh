# shellcheck shell=sh
# The public sets of molecules, for scripts to source.

table_of() {
    echo "$SHARED/data/molecules/${1%%-*}.csv"
}

splits_of() {
    echo "$SHARED/data/splits/${1%%-*}.txt"
}

# A column of QM8 is named as in qm8-E1-CC2.
target_of() {
    case $1 in
    esol) echo 'measured log solubility in mols per litre' ;;
    freesolv) echo expt ;;
    lipophilicity) echo exp ;;
    photoswitch) echo 'E isomer pi-pi* wavelength in nm' ;;
    *) echo "${1#*-}" ;;
    esac
}
