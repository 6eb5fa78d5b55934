#include "operator/move.h"
#include "operator/rows.h"
#include "ops/gather/gather.h"
#include "tensor/fill.h"

static void list(Move *move, const Reference *reference, const void *context) {
    (void)context;
    Indexing indexing = indexing_of(reference->attrs, reference->in);
    RowGrid grid = row_grid(&reference->in[0]->shape, indexing.axis, indexing.axis + 1);
    int64_t count = tensor_count(indexing.indices);
    Span span = {.count = grid.inner};
    for (int64_t slab = 0; slab < grid.outer; slab++)
        for (int64_t i = 0; i < count; i++, span.to += span.count)
            if (!move_copy(move, span,
                           (slab * grid.length + indexing_get(&indexing, i)) * grid.inner))
                return;
}

void gather_reference(Reference *reference) {
    move_run(reference, &(MoveRule){list});
}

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
