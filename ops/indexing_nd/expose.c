#include "base/shuffle.h"
#include "ops/gather/gather.h"
#include "ops/indexing_nd/indexing_nd.h"
#include "tensor/fill.h"

// The first row names the last slice. Where slices may repeat, the last row and an eighth of the
// others name the slice of an earlier one, so that updates and gradients collide.
static int64_t draw_slice(const Slices *slices, bool may_repeat, uint64_t key, int64_t row) {
    while (may_repeat && row > 0) {
        uint64_t dice = fill_random_bits(~key, (uint64_t)row);
        if (dice % 8 && (row < slices->rows - 1 || row < 2))
            break;
        row = (int64_t)(dice / 8 % (uint64_t)row);
    }
    int64_t place = row % slices->choices;
    return slices->choices - 1 - (place ? 1 + shuffled(key, place - 1, slices->choices - 1) : 0);
}

void indexing_nd_expose(const Problem *problem, int slot, uint64_t key) {
    if (slot != INDICES || tensor_count(problem->in[INDICES]) == 0)
        return;
    Slices slices = slices_of(problem);
    bool may_repeat = !replaces_slices(problem->attrs);
    for (int64_t row = 0; row < slices.rows; row++) {
        int64_t slice = draw_slice(&slices, may_repeat, key, row);
        for (int i = slices.depth - 1; i >= 0; slice /= slices.sizes[i--]) {
            int64_t element = row * slices.depth + i;
            indexing_set(&(Indexing){slices.indices, .size = slices.sizes[i]}, element,
                         slice % slices.sizes[i], fill_random_bits(key, (uint64_t)element));
        }
    }
}
