# shellcheck shell=bash disable=SC2034
# The host compilers to test with. Where no clang is installed, g++ stands in for it.
compilers=(g++)
if clang=$(command -v clang++-19 || command -v clang++); then
    compilers+=("$(basename "$clang")")
fi
other_compiler=${compilers[-1]}
