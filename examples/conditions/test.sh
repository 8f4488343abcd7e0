#!/bin/sh
# Runs the workflow and checks what it writes. Prints TAP.
set -eu
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT

"${SAGITTA:-sagitta}" run workflow.yaml --output "$out" >/dev/null

expected='0 0;0 0;3 -4;3 -4;'
found=$(awk -F, 'FNR == 1 { for (i = 1; i <= NF; i++) column[$i] = i }
    FNR == 2 { printf "%d %d;", $column["vx"], $column["vy"] }' \
    "$out"/event*-particles.csv)

echo 1..1
if [ -n "$found" ] && [ "$found" = "$expected" ]; then
    echo "ok 1 - the particles start where the beam is"
else
    echo "not ok 1 - the particles start where the beam is"
    exit 1
fi
