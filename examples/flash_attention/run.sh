#!/usr/bin/env bash
# Builds and runs this example. First: source <toolkit>/set_env.sh
set -euo pipefail
cd "$(dirname "$0")"

mkdir -p build
bisheng -O2 -g --npu-arch=dav-2201 flash_attention.asc -o build/flash_attention
exec build/flash_attention
