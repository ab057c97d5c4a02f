#!/usr/bin/env bash
# What `belay check` costs whole models.
exec "$BELAY_PREFIX/python/bin/python" -B "$BELAY_SOURCE/bench/torch/models.py" --checker float32
