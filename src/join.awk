# Joins a header from its sources:  awk -f src/join.awk src/gospa.h LICENSE
# A local include is replaced by its file: a .h the first time only, an .inc template every time.

function inline(path,    folder, line, name, got) {
    folder = path
    sub(/[^\/]*$/, "", folder)
    while ((got = (getline line < path)) > 0) {
        if (line !~ /^#include "/) {
            if (line != "" || last != "")
                print line
            last = line
            continue
        }
        split(line, name, "\"")
        line = folder name[2]
        sub(/[^\/]+\/\.\.\//, "", line)
        if (line ~ /\.inc$/ || !seen[line]++)
            inline(line)
    }
    if (got < 0) {
        print "cannot read " path | "cat >&2"
        exit 1
    }
    close(path)
}

BEGIN {
    inline(ARGV[1])
    print "\n/*"
    while ((getline line < ARGV[2]) > 0)
        print line
    print "*/"
}
