#!/bin/sh
# Checks hit_filter against the same cut made by awk. Prints TAP.
set -eu
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT

"${SAGITTA:-sagitta}" run workflow.yaml --set filter.max_z=100 \
    --output "$out" >/dev/null

expected=$(awk -F, 'FNR > 1 && $3 >= -100 && $3 <= 100 {
    print $1 "," $2 "," $3 "," FNR - 2 }' "$out"/event*-spacepoints.csv)
found=$(awk 'FNR > 1' "$out"/event*-kept_hits.csv)

echo 1..1
if [ -n "$found" ] && [ "$found" = "$expected" ]; then
    echo "ok 1 - keeps the hits within max_z, in order"
else
    echo "not ok 1 - keeps the hits within max_z, in order"
    exit 1
fi
