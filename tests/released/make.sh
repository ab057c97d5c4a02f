#!/usr/bin/env bash
# usage: make.sh PREFIX FOLDER
set -euo pipefail
sources=$(dirname "$(realpath "$0")")
prefix=$(realpath "$1")
export PATH=$prefix/cann/bin:$PATH
mkdir "$2"
cd "$2"

for library in "$prefix"/cann/lib64/*.so; do
    nm --dynamic --defined-only --just-symbols "$library" | sed "/^belay_gate_/d; s/^/$(basename "$library") /"
done | LC_ALL=C sort >symbols.txt

cp "$sources"/{fill.asc,racy.c} "$sources"/../../examples/{softmax,block_sum}/*.asc .
bisheng -O2 -s softmax.asc -o softmax
BELAY_CHECK_KERNELS=1 bisheng -O2 -s block_sum.asc -o block_sum
bisheng -O2 --aicore-only fill.asc -o fill.o
cc -O1 -s racy.c -I"$prefix/cann/include" -L"$prefix/cann/lib64" -lascendcl -lnnopbase -lopapi -o racy
rm ./*.asc racy.c
printf 'version 1\nrace: aclnnAdd  # known\n' >suppressions.txt
"$prefix/bin/belay" check --report report.jsonl ./racy fill.o || true
sed -i "s,$PWD,.,g" report.jsonl
