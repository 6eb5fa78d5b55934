#include "operator/move.h"
#include "operator/rows.h"
#include "ops/gather/gather.h"

static void list(Move *move, const Reference *reference, Part elements, const void *context) {
    (void)context;
    Indexing indexing = indexing_of(reference->attrs, reference->in);
    RowGrid grid = row_grid(&reference->in[0]->shape, indexing.axis, indexing.axis + 1);
    int64_t count = tensor_count(indexing.indices);
    for (Span span = {.to = elements.first}; span.to < elements.end; span.to += span.count) {
        int64_t run = span.to / grid.inner, skipped = span.to % grid.inner;
        int64_t source = run / count * grid.length + indexing_get(&indexing, run % count);
        span.count = MIN(grid.inner - skipped, elements.end - span.to);
        if (!move_copy(move, span, source * grid.inner + skipped))
            return;
    }
}

void gather_reference(Reference *reference) {
    move_run(reference, &(MoveRule){list});
}
