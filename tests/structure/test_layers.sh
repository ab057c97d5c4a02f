#!/usr/bin/env bash
# Layers depend one way, and the manual lists them as they are.
# shellcheck source=../support/script.sh
source "$BELAY_SOURCE/tests/support/script.sh"

layers=$BELAY_SOURCE/tests/structure/layers.py
objects=$BELAY_PREFIX/CMakeFiles/belay_objects.dir

test_no_object_uses_a_higher_layer() {
    python3 "$layers" "$BELAY_SOURCE" "$objects"
}

test_a_planted_upward_call_is_found() {
    cp -rs "$objects/src" .
    rm src/core/stream/queue.c.o
    echo 'void model_abort(void *); void planted(void) { model_abort(0); }' |
        cc -x c -c - -o src/core/stream/queue.c.o
    expect 1 "core/stream/queue.c uses model_abort of core/graph/" python3 "$layers" "$BELAY_SOURCE" .
}

test_a_planted_upward_include_is_found() {
    cp -rs "$BELAY_SOURCE"/{src,docs} .
    echo '#include "core/stream/context.h"' >src/base/planted.h
    expect 1 "base/planted.h includes core/stream/context.h" python3 "$layers" . "$objects"
}

test_a_folder_that_the_manual_lacks_is_found() {
    cp -rs "$BELAY_SOURCE"/{src,docs} .
    mkdir src/core/attic
    touch src/core/attic/box.c
    expect 1 "src/core/attic/box.c is in no layer" python3 "$layers" . "$objects"
}

run_tests
