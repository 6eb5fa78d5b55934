#include "operator/move.h"
#include "operator/rows.h"
#include "ops/gather/gather.h"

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
