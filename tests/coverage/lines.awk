# Merges gcov's listings, COUNT:LINE:TEXT. A line has run if any program ran it.
$3 == "Source" { file = $4 }
file ~ /^src\// && $2 > 0 && $1 ~ /[0-9#]/ { ran[file, $2 + 0] += $1 + 0 }

END {
    for (line in ran) {
        split(line, path, "/")
        lines[path[2]]++
        covered[path[2]] += ran[line] > 0
        all++
        all_covered += ran[line] > 0
    }
    for (part in lines)
        printf "src/%s: %.1f%% of %d lines\n", part, 100 * covered[part] / lines[part], lines[part]
    printf "src: %.1f%% of %d lines\n", 100 * all_covered / all, all
    exit all_covered < 0.9 * all
}
