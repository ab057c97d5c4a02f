#!/usr/bin/env bash
# Findings in programs that are not C. BELAY_TEST_PYTHONS may list more interpreters to try.
# shellcheck source=tests/support/script.sh
source "$BELAY_SOURCE/tests/support/script.sh"

belay=$BELAY_PREFIX/bin/belay
program=$BELAY_SOURCE/tests/check/mistakes.py

test_python_lines_tell_findings_apart() {
    cp "$program" "错 误.py"
    for python in python3 ${BELAY_TEST_PYTHONS:-}; do
        expect 66 "in 读取_on_another_line" "$belay" check --report report "$python" "错 误.py"
        python3 "$BELAY_SOURCE/tests/support/match_findings.py" "错 误.py" report
        rm report
    done
}

test_python_lines_and_functions_suppress_findings() {
    printf '%s\n' 'host-race: read_*' 'host-race: 读取*' 'race: check/mistakes.py' \
        "*: mistakes.py:$(grep -n libc.memset "$program" | cut -d: -f1)" >known
    expect 0 "no findings; 5 suppressed" "$belay" check --suppress known python3 "$program"
}

# The program has no C++ library. The Rust names are as rustc writes them.
# shellcheck disable=SC2016
test_cpp_and_rust_names_are_demangled() {
    local -A names=(
        [_ZN6engine4Pool4growEm]='engine::Pool::grow'
        ['_ZN49_$LT$app..Buffer$u20$as$u20$core..clone..Copy$GT$4make17h0123456789abcdefE']='<app::Buffer as core::clone::Copy>::make'
        [_RNCINvNtCs1234_3app6device5fetchTRhSmEE0B4_]='app::device::fetch::{closure}'
        [_RNvXs_Cs1234_3appINtB4_6BufferfKj4_ENtNtCs99_4core3ops4Drop4drop]='<app::Buffer as core::ops::Drop>::drop'
        [_RNvB_1a]=_RNvB_1a
    )
    for name in "${!names[@]}"; do
        cat >host.c <<EOF
#include "acl/acl.h"
void leak(void) __asm__("$name");
void leak(void) { void *block; aclrtSetDevice(0); aclrtMalloc(&block, 64, 0); }
int main(void) { leak(); }
EOF
        cc host.c -I"$BELAY_PREFIX/cann/include" -L"$BELAY_PREFIX/cann/lib64" -lascendcl -o host
        expect 0 " in ${names[$name]}"$'\n' "$belay" check ./host
    done
}

run_tests
