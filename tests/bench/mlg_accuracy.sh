#!/bin/sh
# A row of Markdown for each SET:ROUNDS, with the accuracy of mlg and mlg-mixture in percent.
set -e
echo "| Set | Rounds | \`mlg\` | \`mlg-mixture\` |"
echo '| --- | --- | --- | --- |'
for pair in "$@"; do
    rows=$("$GOSPA" evaluate "$SHARED/data/graphs/${pair%:*}" --repeats "${pair#*:}" --kernel mlg,mlg-mixture)
    echo "$rows" | awk -F, -v lead="| ${pair%:*} | ${pair#*:} |" '
        NR > 1 { lead = lead sprintf(" %.1f ± %.1f |", 100 * $2, 100 * $3) }
        END { print lead }'
done
