/* The yardstick: a loop that the compiler vectorises for this very CPU. */
#include <stddef.h>

void plain_add(float *restrict z, const float *x, const float *y, size_t count)
{
    for (size_t i = 0; i < count; i++)
        z[i] = x[i] + y[i];
}
