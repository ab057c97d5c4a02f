#!/usr/bin/env bash
# How long the examples' kernels take to compile: the best of five, in CPU time.
set -euo pipefail

object=$(mktemp)
trap 'rm -f "$object"' EXIT
TIMEFORMAT='%U %S'

echo "| Compile | Time |"
echo "|---|---|"
for source in vector_add/kernel.cpp flash_attention/flash_attention.asc; do
    for flags in "-O0 -g" "-O3"; do
        for _ in 1 2 3 4 5; do
            # shellcheck disable=SC2086 # the flags are separate words
            { time bisheng $flags -x asc -c "$BELAY_SOURCE/examples/$source" -o "$object"; } 2>&1
        done | awk -v command="$flags $source" '
            NR == 1 || $1 + $2 < best { best = $1 + $2 }
            END { printf "| bisheng %s | %.2f s |\n", command, best }'
    done
done
