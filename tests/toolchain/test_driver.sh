#!/usr/bin/env bash
# bisheng by itself, over each host compiler.
# shellcheck source=tests/support/script.sh
source "$BELAY_SOURCE/tests/support/script.sh"
# shellcheck source=tests/toolchain/compilers.sh
source "$BELAY_SOURCE/tests/toolchain/compilers.sh"

export PATH=$BELAY_PREFIX/cann/tools/ccec_compiler/bin:$PATH
sources=$BELAY_SOURCE/tests/toolchain/sources

test_the_language() {
    for compiler in "${compilers[@]}"; do
        BELAY_CXX=$compiler bisheng -Wall -Wextra -Wpedantic -Werror "$sources/language.asc" -o main
        expect 0 "0 failures" ./main
    done
}

test_sources_as_editors_save_them() {
    mkdir "算子 \"目录\""
    local file="算子 \"目录\"/核 函数.asc"
    {
        printf '\xef\xbb\xbf// 注释 <<<\n/* \xd7\xa2\xca\xcd <<< */\n'
        cat "$sources/hello.asc"
    } | sed 's/$/\r/' >"$file"
    for compiler in "${compilers[@]}"; do
        BELAY_CXX=$compiler bisheng "$file" -o "主 程序"
        expect 0 "result 42" "./主 程序"
    done
    printf '__global__ void k() {}\nvoid f() { k<<<1>>(); }' >"$file"
    for compiler in "${compilers[@]}"; do
        BELAY_CXX=$compiler expect 1 "$file:2:13: error: a launch has the form" bisheng -c "$file"
    done
}

test_errors_name_the_users_line() {
    local source message
    while IFS='|' read -r source message; do
        printf '__global__ void k(__gm__ int *p, int n)\n{\n}\n%b\n' "$source" >wrong.asc
        for compiler in "${compilers[@]}"; do
            BELAY_CXX=$compiler expect 1 "$message" bisheng -c wrong.asc
            [[ ! -e wrong.o ]] || fail "an object was left for: $source"
        done
    done <<'END'
__global__ void j() { missing = 1; }|wrong.asc:4:23: error
void f() { k<<<1,\nnullptr>>>(nullptr, missing); }|wrong.asc:5:21: error
void f() { k<<<1>>>(1.5, 2); }|an argument does not convert
void f() { k<<<1>>>(nullptr); }|no kernel of this name takes these arguments
void f() { k<<<1>>>(nullptr); }|wrong.asc:4:
void f() { k<<<1, 2, 0, nullptr>>>(nullptr, 1); }|SIMT
void f() { k<<<>>>(nullptr, 1); }|wrong.asc:4:13: error: a launch has the form
void f() { k<<<1>>>(nullptr, 1);|wrong.asc:4:
__global__ int j() { return 1; }|wrong.asc:4:16: error: a __global__ kernel must return void
struct S { __global__ void j() {} };|cannot be a member
__global__ void j(int &r) {}|none can be a reference
__global__ __mix__(2, 2) void j() {}|__mix__ takes the ratios
END
}

test_bad_command_lines() {
    cp "$sources/hello.asc" .
    expect 1 "no input files" bisheng
    expect 1 "dav-2201" bisheng --npu-arch=dav-9 hello.asc
    expect 1 "unknown chip" bisheng --npu-soc=Ascend1 hello.asc
    expect 1 "unknown --cce-aicore-arch" bisheng --cce-aicore-arch=x hello.asc
    expect 1 "npu, sim and cpu" bisheng --run-mode=fast hello.asc
    expect 1 "-o needs a value" bisheng hello.asc -o
    expect 1 "missing.asc" bisheng missing.asc
    expect 1 "both a source and the output" bisheng hello.asc -o ./hello.asc
    expect 1 "2 sources" bisheng -c hello.asc hello.asc -o x.o
    BELAY_CXX=no-such-compiler expect 1 "cannot run no-such-compiler" bisheng hello.asc
    BELAY_CXX=bisheng expect 1 "this driver itself" bisheng hello.asc
    BELAY_CHECK_KERNELS=yes expect 1 "must be 0 or 1" bisheng hello.asc
    cmp hello.asc "$sources/hello.asc"
    expect 0 Belay bisheng --version
    expect 0 --npu-arch bisheng --help
}

test_target_macros() {
    echo 'is __NPU_ARCH__ __CCE_AICORE__ __DAV_VEC__ __DAV_CUBE__ ASCENDC_CPU_DEBUG' >macros.cpp
    local options expected
    while IFS='|' read -r options expected; do
        # shellcheck disable=SC2086
        assert_equal "$(ccec -E -P $options macros.cpp | tail -n 1)" "is $expected"
    done <<'END'
-xasc|2201 220 1 __DAV_CUBE__ ASCENDC_CPU_DEBUG
-xcce --npu-soc=Ascend310P3 --run-mode=cpu|2002 200 __DAV_VEC__ __DAV_CUBE__ 1
--asc-aicore-lang --npu-arch=dav-3510 --npu-soc=Ascend910A|3510 310 1 __DAV_CUBE__ ASCENDC_CPU_DEBUG
--cce-aicore-lang --cce-aicore-arch=dav-c220-cube|2201 220 __DAV_VEC__ 1 ASCENDC_CPU_DEBUG
--npu-arch=dav-2201|__NPU_ARCH__ __CCE_AICORE__ __DAV_VEC__ __DAV_CUBE__ ASCENDC_CPU_DEBUG
END
}

test_objects_archives_and_dependencies() {
    mkdir temporary
    export TMPDIR=$PWD/temporary
    cp "$sources/hello.asc" kernel.cpp
    bisheng -xcce -c -MD -fcolor-diagnostics -mllvm -cce-x --cce-y -Xhost-start -O0 -Xhost-end kernel.cpp
    expect 0 "kernel.o: kernel.cpp" cat kernel.d
    bisheng -lib kernel.o -o libkernel.a
    echo 'int from_c(void) { int class = 1; return class; }' >plain.c
    echo "-L. '-lkernel' -o \"main\"" >options
    bisheng -std=c11 -std=c++14 plain.c @options
    expect 0 "result 42" ./main
    assert_equal "$(ls temporary)" ""
}

test_the_debugger_stops_in_a_kernel() {
    local line
    line=$(grep -n 'debugger stops' "$sources/hello.asc" | cut -d: -f1)
    local session=(gdb -nx -batch -ex "set breakpoint pending on" -ex "break hello.asc:$line" -ex run
        -ex "print doubled" -ex continue --args)
    for compiler in "${compilers[@]}"; do
        BELAY_CXX=$compiler bisheng -g -O0 "$sources/hello.asc" -o main
        expect 0 "\$1 = 42" "${session[@]}" ./main
    done
    bisheng -g -O0 --aicore-only -c "$sources/hello.asc" -o binary.o
    bisheng "$sources/load.c" -o load
    expect 0 "loaded 8" ./load binary.o
    expect 0 "\$1 = 8" "${session[@]}" ./load binary.o
}

test_coverage_counts_kernel_lines() {
    cp "$sources/hello.asc" .
    BELAY_CXX=g++ bisheng --coverage hello.asc -o main
    ./main
    gcov -t ./*.gcda | grep -E '^ +1: +[0-9]+: +int doubled'
}

test_raw_accesses_are_checked_unless_declined() {
    local belay=$BELAY_PREFIX/bin/belay
    sed 's/\*out = doubled/out[1000] = doubled/' "$sources/hello.asc" >overrun.asc
    for compiler in "${compilers[@]}"; do
        BELAY_CXX=$compiler bisheng -O2 -g overrun.asc -o main
        expect 66 overrun.asc "$belay" check ./main
        expect 66 out-of-bounds "$belay" check ./main
        if nm main | grep -E ' [TWU] __[at]san_'; then fail "a sanitizer's name is global"; fi
    done
    BELAY_CHECK_KERNELS=0 bisheng "$sources/hello.asc" -o main
    expect 0 "raw loads and stores were not checked" "$belay" check ./main
    bisheng -fsanitize=address "$sources/hello.asc" -o main
    expect 0 "result 42" ./main
}

test_host_code_is_not_instrumented() {
    local standard=c++17
    for compiler in "${compilers[@]}"; do
        BELAY_CXX=$compiler bisheng -std=$standard -O1 -S "$sources/host_code.asc" -o code.s
        assert_equal "$(awk '/^[A-Za-z_][A-Za-z0-9_.]*:/ { name = $1 }
            /^\t(call|jmp|bl?\t).*__[at]san_(read|write|load|store|atomic)/ { print name }' code.s |
            grep -Ev '^_GLOBAL_|^__cxx_global_var_init' | sort -u | xargs)" \
            "device_helper: device_kernel:"
        standard=c++20
    done
}

test_a_build_without_automatic_flags() {
    cp "$sources/manual_sync.asc" .
    bisheng manual_sync.asc -o main
    expect 0 "no findings" "$BELAY_PREFIX/bin/belay" check ./main
    bisheng --cce-auto-sync=off manual_sync.asc -o main
    expect 66 "PipeBarrier<PIPE_V>" "$BELAY_PREFIX/bin/belay" check ./main
    expect 66 "HardEvent::V_S" "$BELAY_PREFIX/bin/belay" check ./main
    expect 0 "no findings" "$BELAY_PREFIX/bin/belay" check ./main corrected
    "$BELAY_PREFIX/bin/belay" run --summary ./main 2>&1 | grep -E '^ *doubling .* 256 +4$'
}

run_tests
