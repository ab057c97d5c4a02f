/* libc_sec: the bounds-checked functions of securec.h. It needs nothing else of Belay. */
#include <securec.h>

#include <stdbool.h>
#include <stdint.h>

static errno_t check_destination(const void *dest, size_t dest_size)
{
    if (dest_size == 0 || dest_size > SECUREC_MEM_MAX_LEN)
        return ERANGE;
    return dest ? EOK : EINVAL;
}

static bool overlap(const void *a, size_t a_size, const void *b, size_t b_size)
{
    return a != b && (uintptr_t)a < (uintptr_t)b + b_size && (uintptr_t)b < (uintptr_t)a + a_size;
}

errno_t memset_s(void *dest, size_t destMax, int c, size_t count)
{
    errno_t result = check_destination(dest, destMax);
    if (result != EOK)
        return result;
    memset(dest, c, count > destMax ? destMax : count);
    return count > destMax ? ERANGE_AND_RESET : EOK;
}

static errno_t copy_bytes(void *dest, size_t dest_size, const void *src, size_t count,
                          bool may_overlap)
{
    errno_t result = check_destination(dest, dest_size);
    if (result != EOK)
        return result;
    if (!src)
        result = EINVAL_AND_RESET;
    else if (count > dest_size)
        result = ERANGE_AND_RESET;
    else if (!may_overlap && overlap(dest, count, src, count))
        result = EOVERLAP_AND_RESET;

    if (result == EOK)
        memmove(dest, src, count);
    else
        memset(dest, 0, dest_size);
    return result;
}

errno_t memcpy_s(void *dest, size_t destMax, const void *src, size_t count)
{
    return copy_bytes(dest, destMax, src, count, false);
}

errno_t memmove_s(void *dest, size_t destMax, const void *src, size_t count)
{
    return copy_bytes(dest, destMax, src, count, true);
}

static errno_t empty_string(char *dest, errno_t result)
{
    dest[0] = '\0';
    return result;
}

/* Puts at most `count` characters of `src` at the start of `dest`, or after the string it holds. */
static errno_t copy_string(char *dest, size_t dest_size, const char *src, size_t count, bool append)
{
    errno_t result = check_destination(dest, dest_size);
    if (result != EOK)
        return result;
    size_t start = append ? strnlen(dest, dest_size) : 0;
    if (!src || start == dest_size)
        return empty_string(dest, EINVAL_AND_RESET);
    size_t room = dest_size - start;
    size_t length = strnlen(src, count < room ? count : room);
    if (length == room)
        return empty_string(dest, ERANGE_AND_RESET);
    if (overlap(dest + start, length + 1, src, length < count ? length + 1 : length))
        return empty_string(dest, EOVERLAP_AND_RESET);
    memmove(dest + start, src, length);
    dest[start + length] = '\0';
    return EOK;
}

errno_t strcpy_s(char *dest, size_t destMax, const char *src)
{
    return copy_string(dest, destMax, src, SIZE_MAX, false);
}

errno_t strncpy_s(char *dest, size_t destMax, const char *src, size_t count)
{
    return copy_string(dest, destMax, src, count, false);
}

errno_t strcat_s(char *dest, size_t destMax, const char *src)
{
    return copy_string(dest, destMax, src, SIZE_MAX, true);
}

errno_t strncat_s(char *dest, size_t destMax, const char *src, size_t count)
{
    return copy_string(dest, destMax, src, count, true);
}

int vsnprintf_s(char *dest, size_t destMax, size_t count, const char *format, va_list arguments)
{
    if (check_destination(dest, destMax) != EOK)
        return -1;
    if (!format)
        return empty_string(dest, -1);
    size_t room = count < destMax ? count + 1 : destMax;
    int length = vsnprintf(dest, room, format, arguments);
    if (length >= 0 && (size_t)length < room)
        return length;
    /* Only a count that the buffer can hold asks for the text to be cut short. */
    return length >= 0 && count < destMax ? -1 : empty_string(dest, -1);
}

int vsprintf_s(char *dest, size_t destMax, const char *format, va_list arguments)
{
    return vsnprintf_s(dest, destMax, destMax, format, arguments);
}

int snprintf_s(char *dest, size_t destMax, size_t count, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf_s(dest, destMax, count, format, arguments);
    va_end(arguments);
    return length;
}

int sprintf_s(char *dest, size_t destMax, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsprintf_s(dest, destMax, format, arguments);
    va_end(arguments);
    return length;
}
