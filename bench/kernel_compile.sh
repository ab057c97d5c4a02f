#!/usr/bin/env bash
# How long the example's kernel takes to compile: the best of five, in CPU time.
set -euo pipefail

object=$(mktemp)
trap 'rm -f "$object"' EXIT
TIMEFORMAT='%U %S'

echo "| Compile examples/vector_add/kernel.cpp | Time |"
echo "|---|---|"
for flags in "-O0 -g" "-O3"; do
    for _ in 1 2 3 4 5; do
        # shellcheck disable=SC2086 # the flags are separate words
        { time bisheng $flags -x asc -c "$BELAY_SOURCE/examples/vector_add/kernel.cpp" -o "$object"; } 2>&1
    done | awk -v flags="$flags" '
        NR == 1 || $1 + $2 < best { best = $1 + $2 }
        END { printf "| bisheng %s | %.2f s |\n", flags, best }'
done
