// A sink that keeps a reference's values, and drops their bounds.
#pragma once

#include "operator/tile.h"

typedef struct OutputSink {
    Sink sink;
    Tensor *outputs; // one that has no `data` is passed over
    bool has_choice; // at a tie, other values would be as right
} OutputSink;

OutputSink output_sink(Tensor *outputs);
