// Philox4x32-10, from which all generated data come: four words for each key, stream and number.
#pragma once

#include <stdint.h>

// `count` blocks, whose numbers lie `step` apart.
typedef struct Blocks {
    uint64_t key;
    uint32_t stream;
    uint64_t first, step;
    int64_t count;
} Blocks;

void philox_words(Blocks blocks, uint32_t *words);
