#!/bin/sh
# Runs suites from the top of the project and counts their "ok" and "FAIL" lines.
# A suite is a shell script or a program; $EMULATOR, if set, runs the programs.
passed=0
failed=0
for suite in "$@"; do
    case $suite in
    *.sh) output=$(sh "$suite" 2>&1) ;;
    *) output=$(${EMULATOR:-} "$suite" 2>&1) ;;
    esac
    status=$?
    good=$(printf '%s\n' "$output" | grep -c '^ok ')
    bad=$(printf '%s\n' "$output" | grep -c '^FAIL ')
    printf '%s\n' "$output" | grep -v -e '^ok ' -e '^$'
    if [ "$bad" -eq 0 ] && { [ "$status" -ne 0 ] || [ "$good" -eq 0 ]; }; then
        echo "FAIL $suite ended with status $status after $good tests"
        bad=1
    fi
    echo "$suite ($good ok)"
    passed=$((passed + good))
    failed=$((failed + bad))
done
echo "$passed passed, $failed failed"
[ "$failed" -eq 0 ]
