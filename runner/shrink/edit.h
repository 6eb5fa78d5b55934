// A reproducer as it is being changed, and the case that its spec then gives.
#pragma once

#include "plan/plan.h"
#include "shrink/write.h"

typedef struct Edit {
    Repro repro;
    Shape *shapes; // of its tensors
    Crop crop;
} Edit;

// Each gives a copy that can be changed without changing the original.
Edit edit_of(const Repro *repro, Arena *arena);
Edit edit_copy(const Edit *edit, Arena *arena);

typedef enum SizeKind { SIZE_OF_AXIS, SIZE_IN_ATTR, SIZE_IN_FILL } SizeKind;

// A number of the spec that may have to agree with others: a size, or one that stands for a size.
typedef struct Size {
    SizeKind kind;
    int holder;    // its tensor or, past the tensors, its attribute
    int from_back; // its axis or list position, counted from the end; MAX_RANK in a fill
    int64_t *at;
    int bias; // the size less the number: 1 for a last index, and -1 for a count of offsets
} Size;

typedef struct Sizes {
    Size *items;
    int count;
} Sizes;

// They point into the edit, and have the same order in every copy that has the same parts.
Sizes edit_sizes(Edit *edit, Arena *arena);

static inline int64_t size_get(const Size *size) {
    return *size->at + size->bias;
}

static inline void size_set(const Size *size, int64_t value) {
    *size->at = value - size->bias;
}

// A spec's text, read back. Most edits that make no sense end here, as spec errors.
typedef struct Reading {
    Diagnostics diagnostics;
    Plan *plan;
    Job job; // the last
} Reading;

// `request` has the known implementations, and any files of rules. The reading must be closed even
// if this gives false.
bool reading_open(Reading *reading, PlanRequest request, const Edit *edit, Detail detail,
                  Arena *arena);
bool reading_open_target(Reading *reading, PlanRequest request, const char *target,
                         const Implementation *implementation, Arena *arena);
void reading_close(Reading *reading);
