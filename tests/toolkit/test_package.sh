#!/usr/bin/env bash
# What `make package` writes, unpacked outside the checkout, builds and runs the reference examples.
source "$(dirname "${BASH_SOURCE[0]}")/../support/script.sh"

"$BELAY_SOURCE/tools/package" "$BELAY_PREFIX" "$scratch" >/dev/null || fail "cannot package"

# run_example BELAY NAME TEXT
run_example() {
    mkdir "$2"
    find "$BELAY_SOURCE/examples/$2" -maxdepth 1 -type f -exec cp -t "$2" {} +
    (cd "$2" && expect 0 "$3" "$1" run bash run.sh)
}

test_the_tarball_runs_the_reference_examples() {
    tar --extract --file "$scratch"/belay-*.tar.gz --strip-components=1
    run_example "$PWD/bin/belay" device_to_host "Destination data: 123"
    run_example "$PWD/bin/belay" peer_to_peer "in 1048576 of 1048576 bytes"
    run_example "$PWD/bin/belay" model_switch "stream C wrote 111 222 333 444"
}

if command -v dpkg-shlibdeps >/dev/null; then
    test_the_deb_runs_a_kernel_and_names_what_it_needs() {
        dpkg-deb --extract "$scratch"/belay_*.deb .
        expect 0 libjansson dpkg-deb --field "$scratch"/belay_*.deb Depends
        assert_equal "$(readlink usr/bin/belay)" /opt/belay/bin/belay
        expect 0 ".TH BELAY 1" zcat usr/share/man/man1/belay.1.gz
        run_example "$PWD/opt/belay/bin/belay" device_to_host "Destination data: 123"
    }
fi

run_tests
