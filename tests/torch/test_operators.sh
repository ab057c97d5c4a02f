#!/usr/bin/env bash
# A seeded slice of PyTorch's own samples for every operator.
exec "$BELAY_PREFIX/bin/belay" run "$BELAY_PREFIX/python/bin/python" -B \
    "$BELAY_SOURCE/tests/torch/opinfo.py" --samples 2
