#!/bin/sh
# Runs the workflow and checks what it writes. Prints TAP.
set -eu
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT

"${SAGITTA:-sagitta}" run workflow.yaml --output "$out" >/dev/null

expected='32 0 16;72 0 36;116 0 58;0 32 -8;0 72 -18;0 116 -29;'
found=$(awk -F, 'FNR > 1 { printf "%d %d %d;", $1 + 0.5, $2 + 0.5, $3 }' \
    "$out"/event*-spacepoints.csv)

echo 1..1
if [ -n "$found" ] && [ "$found" = "$expected" ]; then
    echo "ok 1 - reads the hits in mm, without the noise"
else
    echo "not ok 1 - reads the hits in mm, without the noise"
    exit 1
fi
