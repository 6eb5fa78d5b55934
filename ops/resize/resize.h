#pragma once

#include "operator/operator.h"

// One axis of a case. The scale is a fraction, so that ties can be decided exactly.
typedef struct ResizeAxis {
    int64_t in, out;
    double numerator, denominator;
    double start, end; // the region of interest
} ResizeAxis;

// Works out every axis of the input from the attributes, or refuses the case.
bool resize_axes(Inference *call, ResizeAxis *axes);

void resize_reference(Reference *reference);
double resize_scratch(const Problem *problem, int threads);
