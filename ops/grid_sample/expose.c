#include "ops/grid_sample/grid_sample.h"
#include "tensor/fill.h"

// A normal grid sends half of the samples outside, and none far enough to be reflected twice. Here
// most land inside or just past an edge, and a few far away.
void grid_sample_expose(const Problem *problem, int slot, uint64_t key) {
    enum { FAR_ONE_IN = 16 };
    if (slot != GRID)
        return;
    Tensor *grid = problem->in[slot];
    for (int64_t i = 0, count = tensor_count(grid); i < count; i++) {
        double reach = fill_random_bits(key, 2 * (uint64_t)i) % FAR_ONE_IN ? 1.15 : 6;
        tensor_set(grid, i, reach * (2 * fill_random_unit(key, 2 * (uint64_t)i + 1) - 1));
    }
}
