#!/bin/sh
# Every path that the program takes may be in any script. For a Windows build, set GOSPA to the
# program and EMULATOR to wine; Wine needs a UTF-8 locale to pass such names on.
. tests/cli.sh
[ -z "${EMULATOR:-}" ] || export LC_ALL=C.UTF-8
folder='données 分子 🧪'
mkdir "$folder" "$folder/γράφοι"
molecules 12 plain.csv
sed '1s/,y,/,λ max,/; s/^m1,/β-пинен,/' plain.csv >"$folder/мало.csv"

models_are_written_replaced_and_read() {
    run fit "$folder/мало.csv" --target 'λ max' -o "$folder/模型" --distances "$folder/거리"
    run fit "$folder/мало.csv" --target 'λ max' -o "$folder/模型" --distances "$folder/거리"
    says "$folder/거리 holds"
    run predict "$folder/模型" "$folder/мало.csv" -o "$folder/έξοδος.csv"
    holds test "$(cell 1 nearest "$folder/έξοδος.csv")" = β-пинен
    holds test -z "$(find . -name '*.part')"
}

other_outputs_and_inputs() {
    lines "$folder/חלוקה" '1 2 3'
    run evaluate "$folder/мало.csv" --target 'λ max' --splits "$folder/חלוקה" --report "$folder/отчёт.html"
    holds grep -q 'Predicting λ max in мало.csv' "$folder/отчёт.html"
    run distance C O --svg "$folder/図.svg"
    holds test -s "$folder/図.svg"
    lines "$folder/γράφοι/Ω_A.txt" '1, 2'
    lines "$folder/γράφοι/Ω_graph_indicator.txt" 1 1 2
    run inspect "$folder/γράφοι"
    column_is atoms '2 1'
}

messages_name_the_path() {
    fails "cannot read $folder/нет.csv" inspect "$folder/нет.csv"
    misused 'would be overwritten' inspect "$folder/мало.csv" -o "./$folder/мало.csv"
}

standard_streams_pass_bytes() {
    run fit plain.csv --target y -o model
    run fit - --target y -o - <plain.csv
    holds cmp -s out model
    run predict - CC <model
    column_is nearest m1
}

try models_are_written_replaced_and_read other_outputs_and_inputs messages_name_the_path \
    standard_streams_pass_bytes
