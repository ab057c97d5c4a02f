#!/usr/bin/env bash
# Builds and runs this example. First: source <toolkit>/set_env.sh
set -euo pipefail
cd "$(dirname "$0")"

cmake -S . -B build --log-level=WARNING \
    -DASCEND_CANN_PACKAGE_PATH="${ASCEND_HOME_PATH:?source the set_env.sh of the toolkit first}" >/dev/null
cmake --build build >/dev/null
exec build/callbacks
