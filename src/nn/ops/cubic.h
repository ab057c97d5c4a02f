/* Keys's cubic interpolation, in which a cell's weight depends on its distance and a parameter. */
#pragma once

#define CUBIC_SHARP (-0.75F)
#define CUBIC_SMOOTH (-0.5F) /* for antialiasing */

static inline float cubic_weight(float distance, float a)
{
    if (distance <= 1)
        return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
    return distance < 2 ? a * (((distance - 5) * distance + 8) * distance - 4) : 0;
}

/* Its derivative, for a distance of at most 2. */
static inline float cubic_slope(float distance, float a)
{
    if (distance <= 1)
        return (3 * (a + 2) * distance - 2 * (a + 3)) * distance;
    return a * ((3 * distance - 10) * distance + 8);
}
