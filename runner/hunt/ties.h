// What a built-in operator's written case says of broadcasting. Few kernels take all that their
// operator allows, so sizes that agree there stay equal, and one that is broadcast stays 1.
#pragma once

#include "shrink/edit.h"

// An axis goes by its tensor's name, since shrinking takes tensors away.
typedef struct Tie {
    const char *tensor;
    int from_back;
    int group; // shared by those that must be equal, or TIED_TO_ONE
} Tie;

enum { TIED_TO_ONE = -1 };

typedef struct Ties {
    Tie *items;
    int count;
} Ties;

// Asks the shape rule, by reading the case with other sizes. `request` is as for reading_open().
Ties ties_of(const Edit *written, PlanRequest request, Arena *arena);

bool ties_hold(Ties ties, Edit *edit, Arena *arena);
