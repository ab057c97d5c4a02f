# shellcheck shell=bash
# Installs Belay, then moves it to an awkward path: $prefix. The toolkit is $root.
source "$(dirname "${BASH_SOURCE[0]}")/../support/script.sh"

prefix="$(realpath "$scratch")/昇腾 tools"
root=$prefix/cann
cmake --install "$BELAY_PREFIX" --prefix "$scratch/first" >/dev/null || fail "cannot install"
mv "$scratch/first" "$prefix"

# Nothing may come from a toolkit that whoever runs the tests has sourced.
unset "${!ASCEND@}" SOC_VERSION TOOLCHAIN_HOME LD_LIBRARY_PATH CMAKE_PREFIX_PATH PYTHONPATH

enter_toolkit() {
    # shellcheck source=/dev/null
    source "$root/set_env.sh"
}
