#!/bin/sh
# Checks sensor_count against the navigator's crossings. Prints TAP.
set -eu
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT

"${SAGITTA:-sagitta}" run workflow.yaml --output "$out" >/dev/null

expected=$(awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i; next }
    $column["type"] == 1 { n[$column["track_id"]]++ }
    END { for (i = 0; i < 300; i++) print (n[i] > 3 ? 3 : n[i] + 0) }' \
    "$out/event000000000-crossings.csv")
found=$(awk -F, 'NR > 1 { print $1 }' "$out/event000000000-counts.csv")

echo 1..1
if [ "$found" = "$expected" ]; then
    echo "ok 1 - counts the sensors crossed, and stops at the third"
else
    echo "not ok 1 - counts the sensors crossed, and stops at the third"
    exit 1
fi
