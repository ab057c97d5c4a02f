#!/usr/bin/env bash
# Builds and runs this example. First: source <toolkit>/set_env.sh
set -euo pipefail
cd "$(dirname "$0")"

mkdir -p build
bisheng -O2 -g --npu-arch="${NPU_ARCH:-dav-2201}" block_sum.asc -o build/block_sum
exec build/block_sum
