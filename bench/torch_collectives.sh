#!/usr/bin/env bash
# torch.distributed with hccl beside Gloo.
exec "$BELAY_PREFIX/python/bin/python" -B "$BELAY_SOURCE/bench/torch/collectives.py"
