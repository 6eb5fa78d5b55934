#include "ops/gather/gather.h"
#include "tensor/fill.h"

// Indices from the whole axis. A quarter of the draws are an end of it, or repeat the index before,
// so that gradients collide.
void gather_expose(const Problem *problem, int slot, uint64_t key) {
    Indexing indexing = indexing_of(problem->attrs, problem->in);
    for (int64_t i = 0, index = 0; slot == 1 && i < tensor_count(indexing.indices); i++) {
        uint64_t dice = fill_random_bits(key, (uint64_t)i), kind = dice / 4 % 16;
        if (kind < 2)
            index = kind ? indexing.size - 1 : 0;
        else if (kind > 3)
            index = (int64_t)((dice >> 8) % (uint64_t)indexing.size);
        indexing_set(&indexing, i, index, dice);
    }
}
