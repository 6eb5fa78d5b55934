// A set of the numbers from 0 up to some size.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"

typedef unsigned char Bitset;

static inline Bitset *bitset_new(Arena *arena, int64_t size) {
    return ARENA_NEW(arena, Bitset, size / 8 + 1);
}

static inline void bitset_add(Bitset *set, int64_t number) {
    set[number / 8] |= 1u << number % 8;
}

static inline bool bitset_has(const Bitset *set, int64_t number) {
    return set[number / 8] >> number % 8 & 1;
}
