#!/usr/bin/env bash
# PyTorch's operators on large inputs, on `npu` beside `cpu`.
exec "$BELAY_PREFIX/python/bin/python" -B "$BELAY_SOURCE/bench/torch/operators.py"
