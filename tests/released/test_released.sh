#!/usr/bin/env bash
# What users made with each release works with this one.
# shellcheck source=../support/script.sh
source "$BELAY_SOURCE/tests/support/script.sh"

belay=$BELAY_PREFIX/bin/belay
here=$BELAY_SOURCE/tests/released
releases=("$here"/*/)

test_each_library_keeps_its_symbols() {
    local library release
    for library in "$BELAY_PREFIX"/cann/lib64/*.so; do
        nm --dynamic --defined-only --just-symbols "$library" | sed "s/^/$(basename "$library") /"
    done | LC_ALL=C sort >symbols.txt
    for release in "${releases[@]}"; do
        assert_equal "$(LC_ALL=C comm -23 "$release/symbols.txt" symbols.txt)" ""
    done
}

test_programs_with_kernels_run() {
    local release
    for release in "${releases[@]}"; do
        expect_clean "40000 of 40000 probabilities are right" "$release/softmax"
        expect_clean "summed to 983034" "$release/block_sum"
    done
}

test_the_closing_line_says_that_their_raw_accesses_went_unchecked() {
    expect 0 "raw loads and stores were not checked" "$belay" check "$here/6efaec7/softmax"
}

test_kernel_binaries_load() {
    local release
    for release in "${releases[@]}"; do
        expect 0 "doubled to 8" "$belay" run "$release/racy" "$release/fill.o"
    done
}

test_suppression_files_excuse() {
    local release
    for release in "${releases[@]}"; do
        expect 0 "1 suppressed" "$belay" check --suppress "$release/suppressions.txt" \
            "$release/racy" "$release/fill.o"
    done
}

test_reports_are_kept_and_keep_their_fields() {
    local release
    for release in "${releases[@]}"; do
        cp "$release/report.jsonl" .
        expect 66 "race" "$belay" check --report report.jsonl "$release/racy" "$release/fill.o"
        head -n 1 report.jsonl | cmp - "$release/report.jsonl"
        tail -n +2 report.jsonl >new.jsonl
        python3 "$here/same_fields.py" "$release/report.jsonl" new.jsonl
    done
}

run_tests
