#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"

mkdir -p build
cc -g main.c -o build/all_reduce -I"$ASCEND_HOME_PATH/include" -L"$ASCEND_HOME_PATH/lib64" \
    -lhccl -lascendcl -pthread
build/all_reduce
