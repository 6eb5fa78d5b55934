// Gathers what a reference emits into tiles, applies the fused steps, and feeds the sink.
#pragma once

#include "operator/steps.h"

struct Emitter {
    Sink *sink;
    const Fused *steps;
    TileBuffer buffer;
};

void emitter_open(Emitter *emitter, Sink *sink, const Fused *steps);
void emitter_flush(Reference *reference);
