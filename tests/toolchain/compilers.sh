# shellcheck shell=bash disable=SC2034
# The host compilers to test with. Where clang++ is not installed, g++ stands in for it.
compilers=(g++)
if command -v clang++ >/dev/null; then
    compilers+=(clang++)
fi
other_compiler=${compilers[-1]}
