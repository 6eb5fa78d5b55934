// Finds the filters that may hold for a combination, without trying each of thousands.
#pragma once

#include "spec/matrix.h"

// One key of an `exclude` entry or a `when`, where it names an axis.
typedef struct AxisTest {
    const Axis *axis;
    const Node *wanted;
    Table items; // of a long list of scalars, by hash
} AxisTest;

AxisTest axis_test_of(const Axis *axis, const Node *wanted, Arena *arena);
bool axis_test_holds(const AxisTest *test, const Combination *combination);

// A trie. Each step goes by the value of one axis, and a filter lies where its tests lead.
// Starts as {0}.
typedef struct FilterIndex {
    const Axis **axes; // that lead on from here
    int axis_count;
    Table children;
    int *filters;
    int filter_count;
} FilterIndex;

void filter_index_add(FilterIndex *index, Arena *arena, const AxisTest *tests, int test_count,
                      int filter);

// Offers at least each filter whose tests hold, in any order and perhaps twice, until `take` gives
// true. Gives whether it did.
typedef bool TakeFilter(int filter, void *context);
bool filter_index_search(const FilterIndex *index, const Combination *combination, TakeFilter *take,
                         void *context);
