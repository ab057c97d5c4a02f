#!/usr/bin/env bash
# Builds and runs this example. First: source <toolkit>/set_env.sh
set -euo pipefail
cd "$(dirname "$0")"

cmake -S . -B build --log-level=WARNING -DCMAKE_ASC_ARCHITECTURES="${NPU_ARCH:-dav-2201}" >/dev/null
cmake --build build >/dev/null
exec build/softmax
