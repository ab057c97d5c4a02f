/* What reports call a stream. A label may outlive its stream. */
#pragma once

#include <stdio.h>

#include "core/stream/stream.h"

struct stream_label {
    int16_t id;
    int8_t device;
    bool is_default;
};

struct stream_name {
    char text[48];
};

static inline struct stream_label stream_label(const struct stream *stream)
{
    return (struct stream_label){(int16_t)stream->id, (int8_t)stream->device->id,
                                 stream->is_default};
}

/* Device 0 goes without saying. The default streams of further contexts keep their numbers. */
static inline struct stream_name stream_label_name(struct stream_label label)
{
    struct stream_name name;
    int length = label.is_default && label.id == 0
                     ? snprintf(name.text, sizeof(name.text), "the default stream")
                     : snprintf(name.text, sizeof(name.text), "%sstream %d",
                                label.is_default ? "default " : "", label.id);
    if (label.device)
        snprintf(name.text + length, sizeof(name.text) - (size_t)length, " of device %d",
                 label.device);
    return name;
}

static inline struct stream_name stream_name(const struct stream *stream)
{
    return stream_label_name(stream_label(stream));
}
