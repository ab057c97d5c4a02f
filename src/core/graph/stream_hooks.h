/* What contexts and streams ask of models and captures. */
#pragma once

#include "core/stream/extension.h"

extern const struct extension graph_extension;
extern const struct stream_sink model_sink;
