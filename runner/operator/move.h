// The Move driver: operators that only rearrange elements. They say once where each element of
// each output comes from; the results are exact in every type, and the gradients follow.
#pragma once

#include "operator/split.h"

typedef struct Move Move;

typedef struct MoveRule {
    // Covers each of `elements` once, with the functions below. They are counted through the
    // forward outputs, one after another. Several such calls may run side by side.
    void (*list)(Move *move, const Reference *reference, Part elements, const void *context);
    const void *context;
    bool uses_each_once; // every input element goes to exactly one place: no gradient is a sum
    double filler;       // for move_gather()
} MoveRule;

// Forward or backward, as the problem says.
void move_run(Reference *reference, const MoveRule *rule);

// `count` elements of a forward output from `to` on, which come from one input.
typedef struct Span {
    int output, input;
    int64_t to, count;
} Span;

// Both give false once the deadline has passed.
bool move_copy(Move *move, Span span, int64_t from);

// One source for each element of the span; FILLER takes the rule's constant instead.
bool move_gather(Move *move, Span span, const int64_t *from);

enum { FILLER = -1 };

// What one index of the output adds to the number of its source element, or FILLER.
typedef int64_t MoveOffset(const void *context, int axis, int64_t index);

// For one output, seen as `shape`, and one input, where each axis moves by itself.
void move_by_axes(Move *move, Part elements, const Shape *shape, MoveOffset *offset,
                  const void *context);
