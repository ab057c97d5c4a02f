/* Device variables, named by their host addresses. */
#include "core/kernel/symbol.h"

#include "acl/memory/memcpy.h"
#include "core/process/error.h"
#include "core/stream/context.h"

static aclError variable_lookup(const void *symbol, struct replica **out)
{
    if (!symbol)
        return fail_null(symbol);
    struct symbol *record = symbol_find_variable(symbol);
    if (!record)
        return fail(ACL_ERROR_RT_INVALID_SYMBOL,
                    "%p is not the address of a __gm__ variable that bisheng compiled", symbol);
    *out = record->variable;
    return ACL_SUCCESS;
}

/* The device address of `count` bytes at `offset` in the current device's instance. */
static aclError variable_range(const void *symbol, size_t offset, size_t count, void **out)
{
    struct replica *variable;
    aclError err = variable_lookup(symbol, &variable);
    if (err)
        return err;
    if (offset > variable->size || count > variable->size - offset)
        return fail(ACL_ERROR_INVALID_PARAM,
                    "%zu bytes at offset %zu do not fit in the variable, which has %zu", count,
                    offset, variable->size);
    struct context *context;
    err = context_current(&context);
    if (err)
        return err;
    char *instance = replica_on(variable, context->device);
    if (!instance)
        return ACL_ERROR_RT_MEMORY_ALLOCATION;
    *out = instance + offset;
    return ACL_SUCCESS;
}

aclError aclrtGetSymbolAddress(const void *symbol, void **devPtr)
{
    return devPtr ? variable_range(symbol, 0, 0, devPtr) : fail_null(devPtr);
}

aclError aclrtGetSymbolSize(const void *symbol, size_t *size)
{
    if (!size)
        return fail_null(size);
    struct replica *variable;
    aclError err = variable_lookup(symbol, &variable);
    if (!err)
        *size = variable->size;
    return err;
}

static aclError find_destination(const void *symbol, const void *src, size_t count, size_t offset,
                                 aclrtMemcpyKind kind, void **out)
{
    if (!src)
        return fail_null(src);
    if (kind != ACL_MEMCPY_HOST_TO_DEVICE && kind != ACL_MEMCPY_DEFAULT)
        return fail(
            ACL_ERROR_INVALID_PARAM,
            "kind is %d; a copy to a symbol takes ACL_MEMCPY_HOST_TO_DEVICE or ACL_MEMCPY_DEFAULT",
            (int)kind);
    return variable_range(symbol, offset, count, out);
}

static aclError find_source(const void *dst, size_t dstMax, const void *symbol, size_t count,
                            size_t offset, aclrtMemcpyKind kind, void **out)
{
    if (!dst)
        return fail_null(dst);
    if (count > dstMax)
        return fail(ACL_ERROR_INVALID_PARAM, "count (%zu) is more than dstMax (%zu)", count,
                    dstMax);
    if (kind != ACL_MEMCPY_DEVICE_TO_HOST && kind != ACL_MEMCPY_DEFAULT)
        return fail(ACL_ERROR_INVALID_PARAM,
                    "kind is %d; a copy from a symbol takes ACL_MEMCPY_DEVICE_TO_HOST or "
                    "ACL_MEMCPY_DEFAULT",
                    (int)kind);
    return variable_range(symbol, offset, count, out);
}

aclError aclrtMemcpyToSymbol(const void *symbol, const void *src, size_t count, size_t offset,
                             aclrtMemcpyKind kind)
{
    if (count == 0)
        return ACL_SUCCESS;
    void *dst;
    aclError err = find_destination(symbol, src, count, offset, kind, &dst);
    return err ? err : memcpy_blocking(dst, count, src, count, kind);
}

aclError aclrtMemcpyToSymbolAsync(const void *symbol, const void *src, size_t count, size_t offset,
                                  aclrtMemcpyKind kind, aclrtStream stream)
{
    if (count == 0)
        return ACL_SUCCESS;
    void *dst;
    aclError err = find_destination(symbol, src, count, offset, kind, &dst);
    return err ? err : memcpy_async(dst, count, src, count, kind, stream);
}

aclError aclrtMemcpyFromSymbol(void *dst, size_t dstMax, const void *symbol, size_t count,
                               size_t offset, aclrtMemcpyKind kind)
{
    if (count == 0)
        return ACL_SUCCESS;
    void *src;
    aclError err = find_source(dst, dstMax, symbol, count, offset, kind, &src);
    return err ? err : memcpy_blocking(dst, dstMax, src, count, kind);
}

aclError aclrtMemcpyFromSymbolAsync(void *dst, size_t dstMax, const void *symbol, size_t count,
                                    size_t offset, aclrtMemcpyKind kind, aclrtStream stream)
{
    if (count == 0)
        return ACL_SUCCESS;
    void *src;
    aclError err = find_source(dst, dstMax, symbol, count, offset, kind, &src);
    return err ? err : memcpy_async(dst, dstMax, src, count, kind, stream);
}
