// Which jobs of a case pose the same problem in different layouts.
#pragma once

#include "base/bitset.h"
#include "plan/plan.h"

// An axis that only layouts depend on: its values lie `stride` combinations apart.
typedef struct LayoutAxis {
    int64_t stride, count;
} LayoutAxis;

// Combinations that differ only on such axes are siblings.
typedef struct Siblings {
    LayoutAxis *axes;
    int axis_count;
    int64_t *offsets; // of each from the first, ascending
    int count;
    Bitset *can_share; // of the jobs of the segment; NULL if no job has siblings
} Siblings;

typedef struct Segment Segment;

// For a segment whose selected jobs must then all be noted.
void siblings_find(Segment *segment, Arena *arena);

// Whether job `index` of the segment may join a cohort.
bool siblings_note(Segment *segment, int64_t index, const Case *test_case);

// As plan_cohort(), for job `index` of the segment.
int siblings_cohort(const Segment *segment, int64_t index, int most, int64_t *numbers);
