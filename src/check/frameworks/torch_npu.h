/* What the checker has to know of torch_npu, and what it asks of it. Under the checker's lock. */
#pragma once

#include <stdbool.h>

/* After each aclInit. If torch_npu made the call, it is set up to tell of its tensors. */
void torch_npu_meet(const void *site);

bool torch_npu_is_present(void);

/* Whether a call from this site is torch_npu's own. Needs no lock. */
bool torch_npu_contains(const void *site);

void torch_npu_note_segment(void);
void torch_npu_note_tensor(void);

/* At exit: says so if its tensors were never heard of. */
void torch_npu_conclude(void);
