#!/usr/bin/env bash
# The three CMake interfaces, in projects whose paths hold spaces and Chinese characters.
# shellcheck source=tests/support/script.sh
source "$BELAY_SOURCE/tests/support/script.sh"
# shellcheck source=tests/toolchain/compilers.sh
source "$BELAY_SOURCE/tests/toolchain/compilers.sh"
# shellcheck disable=SC1091
source "$BELAY_PREFIX/cann/set_env.sh"

# configure PROJECT GENERATOR COMPILER [OPTION...]: copies the project, and enters its build tree.
configure() {
    source_dir="$PWD/我的 项目"
    cp -r "$BELAY_SOURCE/tests/toolchain/projects/$1" "$source_dir"
    mkdir "构建 目录"
    cd "构建 目录" || exit
    cmake "$source_dir" -G "$2" -DCMAKE_CXX_COMPILER="$3" -DSOC_VERSION=ascend910b3 \
        -DASCENDC_CMAKE_DIR="$ASCEND_HOME_PATH/compiler/tikcpp/ascendc_kernel_cmake" \
        -DCMAKE_INSTALL_PREFIX="$PWD/out" "${@:4}"
}

# edit FILE SCRIPT: the file then looks newer than all that has been built, on any file system.
edit() {
    sed -i "$2" "$source_dir/$1"
    eventually is_newest "$source_dir/$1"
}

is_newest() {
    touch "$1"
    [[ $1 -nt main ]]
}

assert_nothing_to_do() {
    local output
    output=$(cmake --build .)
    [[ $output != *Building* && $output != *Generating* ]] || fail "rebuilt needlessly: $output"
}

check_library() {
    configure library "$@"
    cmake --build .
    local binary=out/fatbin/binary/binary.o
    assert_equal "$(./main $binary | xargs)" \
        "first says 127 first=127 second=4 generic=25 skipped=16 binary=77"
    assert_nothing_to_do

    rm $binary
    edit kernels/beside.h 's/1/2/'
    expect 0 first.asc cmake --build .
    expect 0 first=250 ./main $binary

    edit include/types.h 's/= float/= double/'
    cmake --build .
    expect 0 "double scale" cat include/fixed/aclrtlaunch_first.h

    # Only the generated header tells main.cpp of this change.
    edit kernels/workspace.cpp 's/GM_ADDR tiling)/GM_ADDR tiling, int added)/'
    if cmake --build . >log 2>&1; then fail "main.cpp was not compiled against the new header"; fi
    expect 0 aclrtlaunch_skipped cat log
    edit kernels/workspace.cpp 's/, int added//'
    cmake --build .

    cmake --install .
    ls out/lib*/libfixed.a out/lib*/libshared.so out/include/fixed/aclrtlaunch_second.h lib/libfixed.a
}

test_library_with_make_and_gcc() {
    check_library "Unix Makefiles" g++
}

test_library_with_ninja_and_clang() {
    check_library Ninja "$other_compiler" -DCMAKE_BUILD_TYPE=Debug
}

test_an_unknown_chip_stops_the_configuration() {
    expect 1 "unknown chip 'Ascend911'" configure library Ninja g++ -DSOC_VERSION=Ascend911
}

check_language() {
    ASCFLAGS=-DFROM_ENVIRONMENT=3 configure language "$@"
    cmake --build .
    export BELAY_CHIP=Ascend950PR_9579
    assert_equal "$(./main | sort)" "[AIV Block 0/2] architecture 3510
[AIV Block 1/2] architecture 3510
archived
values 1 2 3 4"
    assert_nothing_to_do
    edit value.h 's/1/9/'
    cmake --build .
    expect 0 "values 9 2 3" ./main
}

test_language_with_make_and_clang() {
    check_language "Unix Makefiles" "$other_compiler"
}

test_language_with_ninja_and_gcc() {
    check_language Ninja g++ -DCMAKE_BUILD_TYPE=Release
}

test_the_driver_as_the_projects_own_compiler() {
    cp "$BELAY_SOURCE"/tests/toolchain/sources/{hello.asc,load.c} .
    cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.16)
project(own LANGUAGES C CXX)
add_executable(load load.c)
add_executable(main hello.asc)
set_source_files_properties(hello.asc PROPERTIES LANGUAGE CXX)
target_compile_options(main PRIVATE -xcce --cce-aicore-arch=dav-c220-vec)
END
    CC=bisheng CXX=bisheng cmake -G Ninja .
    cmake --build .
    expect 0 "result 42" ./main
    expect 1 "is an object file for a host CPU" ./load ./main
}

test_cpu_mode() {
    configure cpu_mode Ninja g++
    cmake --build .
    expect 1 "total 608" ./main
    expect 1 "kernel count failed" ./main
    expect 0 "no findings" "$BELAY_PREFIX/bin/belay" check ./main 16
    expect 66 "64-byte line" "$BELAY_PREFIX/bin/belay" check ./main 1
    expect 1 "kernel mark, block 3" ./main 32
}

export LC_ALL=C.UTF-8
run_tests
