# shellcheck shell=bash
# For test scripts: source this file, define functions named test_*, and end with run_tests.
# Each runs in a subshell under `set -e`, in an empty directory; its output shows only if it fails.

set -uo pipefail
: "${BELAY_PREFIX:?names a build tree or an installation}" "${BELAY_SOURCE:?names the checkout}"

# Removed when the script ends. What all of its tests share goes here.
scratch=$(mktemp -d)
has_counted=false
trap 'rm -rf "$scratch"; $has_counted || fail "the script ended before its tests had run"' EXIT

fail() {
    echo "$*" >&2
    exit 1
}

assert_equal() {
    [[ $1 == "$2" ]] || fail "expected \"$2\", got \"$1\""
}

assert_contains() {
    [[ $1 == *"$2"* ]] || fail "expected \"$2\" in: $1"
}

# expect STATUS TEXT COMMAND...: the command ends so, and TEXT is part of its stdout or stderr.
expect() {
    local output status=0
    output=$("${@:3}" 2>&1) || status=$?
    [[ $status == "$1" ]] || fail "expected status $1 of ${*:3}, got $status: $output"
    assert_contains "$output" "$2"
}

# expect_clean TEXT COMMAND...: under every schedule it prints TEXT, and the checker finds nothing.
expect_clean() {
    local schedule
    for schedule in eager lazy random:1; do
        expect 0 "$1" "$BELAY_PREFIX/bin/belay" check --strict --schedule "$schedule" "${@:2}"
    done
}

# Waits, for up to a minute, until a command succeeds.
eventually() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < deadline)) || fail "still not true after a minute: $*"
        sleep 0.02
    done
}

run_tests() {
    local name passed=0 failed=0
    for name in $(compgen -A function test_); do
        mkdir "$scratch/$name"
        # Not part of a condition, where bash would ignore `set -e`.
        (
            set -eE
            trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR
            cd "$scratch/$name"
            readonly marker_of_return=$scratch/$name.returned
            "$name"
            touch "$marker_of_return"
        ) >"$scratch/$name.log" 2>&1
        if [[ -e $scratch/$name.returned ]]; then
            ((++passed))
        else
            ((++failed))
            echo "FAILED $name"
            cat "$scratch/$name.log"
        fi
    done
    has_counted=true
    echo "$passed passed, $failed failed"
    ((failed == 0 && passed > 0))
}
