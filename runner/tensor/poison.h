// What lies where a kernel must not read or has yet to write.
#pragma once

#include "tensor/fill.h"

// They differ, so that copying past the end of an input to past the end of an output shows. For
// floats both are NaNs, and the output's is a signalling one, which any arithmetic changes. Types
// of a byte or less have too few NaNs for that, so a kernel's own results may have the same bits.
typedef enum Poison { POISON_INPUT, POISON_OUTPUT } Poison;

Element poison_element(Poison poison, Dtype dtype);

// A maximum or a minimum may pass over NaN, so some calls have an end of the type's range instead.
typedef enum PoisonKind { POISON_NAN, POISON_HIGHEST, POISON_LOWEST } PoisonKind;

// For inputs and outputs alike. `kind` is not POISON_NAN.
Element poison_extreme(PoisonKind kind, Dtype dtype);

// Whether a scalar of an output still holds the bits that it started with.
bool is_unwritten(const Tensor *output, int64_t scalar);

// Whether any does, where those bits cannot be a right answer: in bool, and floats of over a byte.
bool has_unwritten(const Tensor *output);
