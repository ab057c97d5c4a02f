#!/usr/bin/env bash
source "$(dirname "$0")/../support/script.sh"

test_two_process_sharing() {
    local output=$'The importer found 2097152 bytes of 42.\nThe exporter shared 2097152 bytes of 42.'
    find "$BELAY_SOURCE/examples/two_process_sharing" -maxdepth 1 -type f -exec cp -t . {} +
    expect 0 "$output" "$BELAY_PREFIX/bin/belay" run bash run.sh
    expect 0 "The importer found 2097152 bytes of 42." \
        "$BELAY_PREFIX/bin/belay" check --strict --schedule lazy bash run.sh
}

run_tests
