// The changes that turn a written case into others. Each leaves the case valid, or as it was.
#pragma once

#include "hunt/ledger.h"
#include "hunt/origin.h"

typedef struct Varier {
    const Origin *origin;
    PlanRequest request; // as for reading_open()
    uint64_t key, draws;
    Arena *arena; // holds the edits
    double most_weight;
} Varier;

// From 0 to `count - 1`.
int64_t draw_below(Varier *varier, int64_t count);

static inline bool draw_chance(Varier *varier, int percent) {
    return draw_below(varier, 100) < percent;
}

// The number of one of the edit's Sizes that is an axis's, or -1.
int draw_axis(Varier *varier, Edit *edit);

// Moves whatever must agree with it too. False if no valid case has that size.
bool vary_size(Varier *varier, Edit *edit, int index, int64_t value);

// To sizes at which kernels often go wrong.
void vary_sizes(Varier *varier, Edit *edit);

// Draws a size up to `most` for each that is larger, but for those that equal `spared`.
void make_small(Varier *varier, Edit *edit, int64_t most, int64_t spared);

// These give whether they have changed anything. No size may change after a layout has.
bool vary_attr(Varier *varier, Edit *edit);
bool vary_data(Varier *varier, Edit *edit);
bool crowd_indices(Varier *varier, Edit *edit);
bool vary_write_mode(Varier *varier, Edit *edit);
bool vary_layout(Varier *varier, Edit *edit);
bool spread_far(Varier *varier, Edit *edit);

// 1 << Trait, for those that can be read from the case alone.
unsigned edit_traits(const Edit *edit);
int64_t edit_longest_axis(const Edit *edit);
