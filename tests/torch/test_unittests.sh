#!/usr/bin/env bash
# The test_*.py files of this folder, in one process, since PyTorch is slow to start.
set -uo pipefail
cd "$BELAY_SOURCE/tests/torch" || exit

"$BELAY_PREFIX/bin/belay" run "$BELAY_PREFIX/python/bin/python" -B - <<'END'
import sys
import unittest

result = unittest.TextTestRunner(sys.stdout).run(unittest.defaultTestLoader.discover("."))
failed = len(result.failures) + len(result.errors)
print(f"{max(result.testsRun - failed, 0)} passed, {failed} failed")
sys.exit(bool(failed or not result.testsRun))
END
