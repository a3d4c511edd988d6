#!/bin/sh
# The models' accuracy on the two smallest public sets, over all their splits.
. tests/data/sets.sh

# reaches SET KERNEL RMSE NLPD
reaches() {
    "$GOSPA" evaluate "$(table_of "$1")" --target "$(target_of "$1")" --kernel "$2" \
        --splits "$(splits_of "$1")" 2>/dev/null |
        awk -F, -v name="$2 on $1" -v rmse="$3" -v nlpd="$4" '
            NR == 2 { holds = $2 <= rmse && $5 <= nlpd && $6 >= 0.92 && $6 <= 0.98; row = $0 }
            END { print (holds ? "ok " : "FAIL ") name ": " row }'
}

reaches freesolv hybrid 0.97 -0.2
reaches freesolv gospa 1.42 0.35
reaches photoswitch hybrid 20.8 0.15
