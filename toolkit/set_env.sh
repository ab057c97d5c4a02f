# shellcheck shell=bash
# Source this file, in bash or zsh, to put Belay where CANN would be.

# The work happens in a subshell, which leaves the caller's variables, options and directory alone.
eval "$(
    # `belay env` keeps or extends these, even if the caller has not exported them.
    export ASCEND_INSTALL_PATH ASCENDC_CMAKE_DIR SOC_VERSION
    export PATH LD_LIBRARY_PATH CMAKE_PREFIX_PATH PYTHONPATH
    "$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]:-$0}")")/bin/belay" env || echo false
)"
