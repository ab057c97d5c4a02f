/*
 * torch_npu reads two variables just after its aclInit. Setting them here, and not in `belay
 * check`, serves BELAY_CHECK=1 too, overrules a script that sets its own, and leaves other programs
 * alone.
 */
#include "check/frameworks/torch_npu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/code.h"
#include "check/report/symbols.h"
#include "core/process/hooks.h"

static _Atomic uintptr_t code_begin, code_end;
static bool has_segments, has_tensors;
static char *added_preload; /* the end of the variable, in the environment itself */

/*
 * Its allocators tell libms_tools_ext.so of each block if LD_PRELOAD names this file. Nothing has
 * to be loaded.
 */
static void ask_for_blocks(void)
{
    char own_path[4096], *setting;
    if (!symbols_find_path(ask_for_blocks, own_path, sizeof(own_path)))
        return;
    *basename(own_path) = '\0';
    const char *old = getenv("LD_PRELOAD");
    if (asprintf(&setting, "LD_PRELOAD=%s:%slibascend_kernel_hook.so", old ? old : "", own_path) <
        0)
        return;
    added_preload = setting + strlen("LD_PRELOAD=") + (old ? strlen(old) : 0);
    putenv(setting);
}

void torch_npu_meet(const void *site)
{
    char path[4096];
    if (code_end || !symbols_find_path(site, path, sizeof(path)) ||
        strcmp(basename(path), "libtorch_npu.so") != 0)
        return;
    struct code_segment code = code_segment_of((uintptr_t)site);
    code_begin = code.begin;
    code_end = code.end;
    /* Its queue's thread would make each call late, after the frees, and with no Python frames. */
    setenv("TASK_QUEUE_ENABLE", "0", 1);
    ask_for_blocks();
}

bool torch_npu_is_present(void)
{
    return code_end != 0;
}

bool torch_npu_contains(const void *site)
{
    return (uintptr_t)site < code_end && (uintptr_t)site >= code_begin;
}

void torch_npu_note_segment(void)
{
    has_segments = true;
}

void torch_npu_note_tensor(void)
{
    /* It has read the variable, and the program's children should not. */
    if (added_preload && !has_tensors)
        *added_preload = '\0';
    has_tensors = true;
}

void torch_npu_conclude(void)
{
    if (has_segments && !has_tensors)
        report_unchecked("the lifetimes of PyTorch's tensors were not checked: torch_npu did not "
                         "tell of them, as happens with PYTORCH_NO_NPU_MEMORY_CACHING");
}
