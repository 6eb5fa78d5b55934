#include "ops/rotary_embedding/rotary_embedding.h"
#include "tensor/fill.h"

// Positions from all over the tables, in no order.
// Every other position is among the table's last rows, which a narrow index cannot tell apart.
void rotary_expose(const Problem *problem, int slot, uint64_t key) {
    if (slot != ROTARY_POSITIONS)
        return;
    Tensor *positions = problem->in[slot];
    uint64_t rows = (uint64_t)problem->in[ROTARY_COS]->shape.sizes[0];
    for (int64_t i = 0; i < tensor_count(positions); i++) {
        uint64_t back = i % 2 ? (uint64_t)i / 2 : fill_random_bits(key, (uint64_t)i);
        tensor_set(positions, i, (double)(rows - 1 - back % rows));
    }
}
