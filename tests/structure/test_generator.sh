#!/usr/bin/env bash
# The generator, on a small tree of its own.
# shellcheck source=../support/script.sh
source "$BELAY_SOURCE/tests/support/script.sh"

# tree TYPE: a library in a new header root, whose two functions return TYPE.
tree() {
    mkdir -p include/other src/exports src/nn/ops
    cp -r "$BELAY_SOURCE/src/tensor" src
    touch src/exports/snapshot_holds.txt src/nn/ops/empty_headers.txt
    cat >include/other/other.h <<EOF
typedef enum { HCCL_SUCCESS, HCCL_E_NOT_SUPPORT = 5, HCCL_E_RUNTIME = 15 } $1;
$1 OtherWorks(int code);
$1 OtherLacks(void);
EOF
    printf '%s\t%s\t%s\t%s\t%s\n' OtherWorks other implemented - - \
        OtherLacks other unsupported refuse 'Not here' >src/exports/other.tsv
}

generate() {
    python3 -B "$BELAY_SOURCE/tools/generate" --source . code out other opapi
}

test_a_refused_call_never_returns_success() {
    tree HcclResult
    generate
    cat >main.c <<'EOF'
#include <stdio.h>
#include "out/gates.c"
static aclError refusal;
static bool injected;
aclError call_begin(struct call *call, const struct call_info *info, const void *site)
{
    call->injected = injected;
    return refusal;
}
void call_end(struct call *call, aclError result) {}
aclError call_refuse(aclError code, const char *reason) { return code; }
HcclResult OtherWorks(int code) { return code; }
int main(void)
{
    printf("%d %d %d", belay_gate_OtherWorks(0), belay_gate_OtherWorks(2), belay_gate_OtherLacks());
    refusal = 507899;
    printf(" %d", belay_gate_OtherWorks(0));
    refusal = 9, injected = true;
    printf(" %d", belay_gate_OtherWorks(0));
}
EOF
    cc -D_GNU_SOURCE -Iinclude -I"$BELAY_SOURCE/src" -I"$BELAY_SOURCE/include" main.c
    assert_equal "$(./a.out)" "0 2 5 15 9"
}

test_an_unknown_return_type_is_refused() {
    tree OtherResult
    expect 1 "OtherWorks returns OtherResult" generate
}

# refused TEXT PARAMETERS BODY
refused() {
    printf 'name\theader\nNew\taclnn_new.h\t%s\t%s\tDoes.\n' "$2" "$3" >src/nn/ops/new.tsv
    expect 1 "new.tsv:2: $1" generate
}

test_a_bad_row_is_named() {
    tree HcclResult
    refused "a row needs a body" "in self:floats" -
    refused "flaots is no element type" "in self:flaots" new
    refused 'cannot read the parameter "vector v"' "vector v" new
    refused "out takes its types from no earlier tensor" "in self:floats, out out:=slef" new
    refused "an element-wise operator has exactly one output" "in self:floats, out a, out b" map:new
    refused "bound is optional" "in self:floats, scalar bound?, out out" map:new
}

test_a_misspelt_binding_is_refused() {
    tree HcclResult
    echo 'return a->upper;' >src/nn/ops/new.c
    printf 'name\theader\nNew\taclnn_new.h\tin self:floats\tnew(uper=true)\tDoes.\n' >src/nn/ops/new.tsv
    expect 1 "the body new has no field uper" generate
    sed -i s/uper/upper/ src/nn/ops/new.tsv
    generate
}

run_tests
