#!/usr/bin/env bash
# Builds and runs this example. First: source <toolkit>/set_env.sh
set -euo pipefail
cd "$(dirname "$0")"

cmake -S . -B build --log-level=WARNING \
    -DASCEND_CANN_PACKAGE_PATH="${ASCEND_HOME_PATH:?source the set_env.sh of the toolkit first}" >/dev/null
cmake --build build >/dev/null

# The two processes talk through a pair of named pipes.
pipes=$(mktemp -d)
trap 'rm -r "$pipes"' EXIT
mkfifo "$pipes/to_exporter" "$pipes/to_importer"
build/two_process_sharing export 3<"$pipes/to_exporter" 4>"$pipes/to_importer" &
exporter=$!
build/two_process_sharing import 4>"$pipes/to_exporter" 3<"$pipes/to_importer"
wait "$exporter"
