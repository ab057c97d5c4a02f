#include "check/check.h"
bool check_place_of_task(const struct task *task, char *text, size_t size)
{
    (void)task;
    (void)text;
    (void)size;
    return false;
}
