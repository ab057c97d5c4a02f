#!/usr/bin/env bash
# The generated page is current, and no link between pages is broken.
# shellcheck source=../support/script.sh
source "$BELAY_SOURCE/tests/support/script.sh"

test_compatibility_page_is_current() {
    python3 "$BELAY_SOURCE/tools/exports.py" page | diff - "$BELAY_SOURCE/docs/compatibility.md" ||
        fail "run: tools/exports.py page >docs/compatibility.md"
}

test_links_lead_somewhere() {
    local page target
    for page in "$BELAY_SOURCE"/*.md "$BELAY_SOURCE"/docs/*.md; do
        while read -r target; do
            [[ -e $(dirname "$page")/$target ]] || fail "$page links to $target"
        done < <(grep -oP '\]\(\K(?!https?:)[\w./-]+(?=[#)])' "$page")
    done
}

run_tests
