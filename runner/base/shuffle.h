// A random order of any length that needs no memory. `sample` and fills depend on it, so it is
// part of the spec format.
#pragma once

#include <stdint.h>

static inline uint64_t scramble(uint64_t bits) {
    bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9;
    return bits ^ bits >> 32;
}

// A Feistel network permutes the numbers of an even count of bits. Applying it again until the
// result is in range permutes those below `size`.
static inline int64_t shuffled_in_rounds(uint64_t rounds, uint64_t key, int64_t index,
                                         int64_t size) {
    int half = (65 - __builtin_clzll((uint64_t)(size - 1) | 1)) / 2;
    uint64_t mask = ((uint64_t)1 << half) - 1, number = (uint64_t)index;
    do {
        uint64_t high = number >> half, low = number & mask;
        for (uint64_t round = 1; round <= rounds; round++) {
            uint64_t mixed = high ^ (scramble((low | round << 32) ^ key) & mask);
            high = low;
            low = mixed;
        }
        number = high << half | low;
    } while (number >= (uint64_t)size);
    return (int64_t)number;
}

// The number at `index` in the key's order of those from 0 to `size - 1`. With fewer rounds, a
// short list would too often keep its order.
static inline int64_t shuffled(uint64_t key, int64_t index, int64_t size) {
    return shuffled_in_rounds(16, key, index, size);
}
