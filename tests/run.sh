#!/bin/bash
# Runs the tests of a build tree and ends on the totals. Further arguments go to ctest.
# A test that prints its own "N passed, N failed" counts as that many; any other counts as one.
set -uo pipefail

build=${1:?usage: tests/run.sh BUILD_DIRECTORY [CTEST_ARGUMENT...]}
shift
ctest --test-dir "$build" --output-on-failure --no-tests=error --parallel "$(nproc)" "$@"
status=$?

awk -v status=$status '
    /^[0-9]+ passed, [0-9]+ failed$/ { own_passed = $1; own_failed = $3 }
    /^Test Passed\.$/ { passed += own_passed ? own_passed : 1; own_passed = own_failed = 0 }
    /^Test Failed\.$/ { passed += own_passed; failed += own_failed ? own_failed : 1
                        own_passed = own_failed = 0 }
    END { printf "%d passed, %d failed\n", passed, failed ? failed : status != 0 }
' "$build/Testing/Temporary/LastTest.log"
exit $status
