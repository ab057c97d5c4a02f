/* The copy engine's `dst[i] = op(dst[i], src[i])`. */
#pragma once

#include "core/stream/stream.h"
#include "tensor/dtype.h"

struct reduce_request {
    void *dst;
    const void *src;
    size_t bytes;
    aclDataType dtype;
    aclrtReduceKind kind;
};

aclError reduce_queue(struct stream *stream, const struct reduce_request *request);
