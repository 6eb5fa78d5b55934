// The changes that turn a written case into others. Each leaves the case valid, or as it was.
#pragma once

#include "hunt/origin.h"
#include "hunt/shared.h"

typedef struct Mutator {
    const Origin *origin;
    PlanRequest request; // as for reading_open()
    uint64_t key, draws;
    Arena *arena; // holds the edits
    double most_weight;
} Mutator;

// From 0 to `count - 1`.
int64_t draw_below(Mutator *mutator, int64_t count);

static inline bool draw_chance(Mutator *mutator, int percent) {
    return draw_below(mutator, 100) < percent;
}

// The number of one of the edit's Sizes that is an axis's, or -1.
int draw_axis(Mutator *mutator, Edit *edit);

// Moves whatever must agree with it too. False if no valid case has that size.
bool vary_size(Mutator *mutator, Edit *edit, int index, int64_t value);

// To sizes at which kernels often go wrong.
void vary_sizes(Mutator *mutator, Edit *edit);

// Draws a size up to `most` for each that is larger, but for those that equal `spared`.
void make_small(Mutator *mutator, Edit *edit, int64_t most, int64_t spared);

// These give whether they have changed anything. No size may change after a layout has.
bool vary_attr(Mutator *mutator, Edit *edit);
bool vary_data(Mutator *mutator, Edit *edit);
bool crowd_indices(Mutator *mutator, Edit *edit);
bool vary_write_mode(Mutator *mutator, Edit *edit);
bool vary_layout(Mutator *mutator, Edit *edit);
bool vary_far_offsets(Mutator *mutator, Edit *edit);

// 1 << Feature, for those that can be read from the case alone.
unsigned edit_features(const Edit *edit);
int64_t edit_longest_axis(const Edit *edit);
