// Gathers what a reference emits into tiles, applies the fused steps, and feeds the sink.
#pragma once

#include "operator/steps.h"

struct Outlet {
    Sink *sink;
    const Fused *steps;
    Draft draft;
};

void outlet_open(Outlet *outlet, Sink *sink, const Fused *steps);
void outlet_flush(Reference *reference);
