#!/usr/bin/env bash
# The generated pages are current, and no link between pages is broken.
# shellcheck source=../support/script.sh
source "$BELAY_SOURCE/tests/support/script.sh"

test_generated_pages_are_current() {
    local page
    python3 -B "$BELAY_SOURCE/tools/generate" pages .
    for page in *.md; do
        diff "$page" "$BELAY_SOURCE/docs/$page" || fail "run: python3 tools/generate pages"
    done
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
