// Integers whose elements depend on each other, as in a page table. These are fills, so a key gives
// the same data in every release. A row is a run along the last axis.
#pragma once

#include "base/shuffle.h"
#include "tensor/tensor.h"

// Numbers from `low` to `high`, with none twice in a run of `span` elements. There must be enough.
void structure_distinct(Tensor *tensor, uint64_t key, int64_t low, int64_t high, int64_t span);

// Each row rises from 0 to `total`, in steps of at least `least`. Where it has enough of them, one
// is the least, one is 1 more, and one takes about half of all.
void structure_offsets(Tensor *tensor, uint64_t key, int64_t least, int64_t total);

// Numbers from `least` to `most`. Where there are enough, they hold both ends and `least + 1`.
void structure_lengths(Tensor *tensor, uint64_t key, int64_t least, int64_t most);
