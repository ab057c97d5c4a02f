#!/usr/bin/env bash
# Whole models on `npu` beside `cpu`.
exec "$BELAY_PREFIX/python/bin/python" -B "$BELAY_SOURCE/bench/torch/models.py"
