#!/bin/sh
# Runs the workflow and checks what it writes. Prints TAP.
set -eu
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT

"${SAGITTA:-sagitta}" run workflow.yaml --output "$out" >/dev/null

expected=$(awk -F, 'FNR > 1 { print $3; n++ } END {
    print "{\"title\": \"hits\", \"events\": 3, \"hits\": " n "}" }' \
    "$out"/event*-spacepoints.csv)
found=$(gzip -dc "$out"/event*-radii.csv.gz | awk -F, '$1 != "r" { print $2 }'
    cat "$out"/summary.json)

echo 1..1
if [ -n "$found" ] && [ "$found" = "$expected" ]; then
    echo "ok 1 - writes every hit, and counts them"
else
    echo "not ok 1 - writes every hit, and counts them"
    exit 1
fi
