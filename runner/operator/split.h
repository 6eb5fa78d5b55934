// Lets a reference's outer loop use idle cores.
#pragma once

#include "base/parallel.h"
#include "operator/reference.h"

// Computes and hands over what belongs to some of the items. Its `reference` has an arena of its
// own, which lasts only as long as the call; all else that it reaches must stay as it is.
typedef void SplitWork(Reference *reference, Part items, const void *context);

// `cost` is the work of an item, in rough elements.
static inline Loop split_loop(int64_t count, int64_t cost) {
    return (Loop){count, DIVIDE_UP(PARALLEL_GRAIN, MAX(cost, 1))};
}

// A `review` keeps what it has examined, so each part must make its own.
void reference_split(Reference *reference, int64_t count, int64_t cost, SplitWork *work,
                     const void *context);
