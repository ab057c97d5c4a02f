/* Another process, told apart from later ones that get the same pid. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Zero is nobody. The pid fills the low half and the start time the high half, so that one atomic
 * word of shared memory can hold an identity. */
typedef uint64_t process_identity;

/* Zero if there is no such process, or if it has ended and awaits its parent. */
process_identity process_identify(int pid);

static inline int process_pid(process_identity process)
{
    return (int)(uint32_t)process;
}

bool process_is_alive(process_identity process);
