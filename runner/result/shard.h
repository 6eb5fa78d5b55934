// One of the parts that --shard cuts a run into.
#pragma once

#include <stdint.h>

enum { MOST_SHARDS = 10000 };

typedef struct Shard {
    int index, count; // from 1; a count of 0 stands for a whole run
    uint64_t plan;    // a hash of what all the shards together run
} Shard;

// The shard, from 1, that gets the selected job with this rank, from 0. Merging puts stored shards
// back in order by it, so it must never change.
//
// Each round of `count` jobs gives one to every shard. Dealt in turn, an axis whose length shares
// a factor with `count` would send all its costly values to one shard. So each round starts a step
// further by the golden ratio, the step that keeps furthest from every period.
static inline int shard_of(int64_t rank, int count) {
    uint64_t fraction = ((uint64_t)(rank / count) * 0x9e3779b97f4a7c15u) >> 32;
    int64_t start = (int64_t)((fraction * (uint64_t)count) >> 32);
    return (int)((start + rank) % count) + 1;
}
