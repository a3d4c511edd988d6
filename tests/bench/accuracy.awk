# Reads files SET.KERNEL.csv from `gospa evaluate --per-split`, then prints a page with the table
# after each comment of this form written afresh:
#
#     <!-- table FIGURES SETS ROWS -->
#
# Each is a list with commas. A row is a kernel, or KERNEL:FIRST:LAST for some of the splits.

BEGIN {
    count = split("esol ESOL freesolv FreeSolv lipophilicity Lipophilicity photoswitch Photoswitch", words, " ")
    for (i = 1; i < count; i += 2)
        titles[words[i]] = words[i + 1]
}

FILENAME ~ /\.csv$/ {
    set = FILENAME
    sub(/.*\//, "", set)
    sub(/\..*/, "", set)
    for (i = 1; i <= NF; i++)
        if (FNR == 1)
            names[i] = $i
        else
            scores[set, $1, $2, names[i]] = $i
    next
}

function formatted(figure, value) {
    if (figure == "coverage95")
        return sprintf("%.1f%%", 100 * value)
    return sprintf(figure == "nlpd" ? "%.2f" : "%#.3g", value)
}

# The means over the splits that were run, and their number if some were not. QM8 goes by MAE.
function cell(set, kernel, first, last,    f, figure, k, sum, runs, text) {
    for (f = 1; f in figures; f++) {
        figure = figures[f] == "error" ? (set ~ /^qm8/ ? "mae" : "rmse") : figures[f]
        sum = runs = 0
        for (k = first; k <= last; k++)
            if ((set, kernel, k, figure) in scores) {
                sum += scores[set, kernel, k, figure]
                runs++
            }
        if (!runs)
            return "not run"
        text = text (f > 1 ? " / " : "") formatted(figure, sum / runs)
    }
    return text (runs <= last - first ? " (" runs ")" : "")
}

function print_table(    s, r, row, line, rule) {
    for (s = 1; s in sets; s++) {
        line = line " | " (sets[s] in titles ? titles[sets[s]] : "QM8 " substr(sets[s], 5))
        rule = rule " | ---"
    }
    print "| Kernel" line " |\n| ---" rule " |"
    for (r = 1; r in rows; r++) {
        if (split(rows[r], row, ":") == 1) {
            line = "| `" row[1] "`"
            row[2] = 1
            row[3] = 20
        } else {
            line = "| `" row[1] "`, splits " row[2] " to " row[3]
        }
        for (s = 1; s in sets; s++)
            line = line " | " cell(sets[s], row[1], row[2] + 0, row[3] + 0)
        print line " |"
    }
}

is_old_table && /^\|/ { next }

{
    print
    is_old_table = /^<!-- table /
}

is_old_table {
    split($0, words, " ")
    split(words[3], figures, ",")
    split(words[4], sets, ",")
    split(words[5], rows, ",")
    print_table()
}
