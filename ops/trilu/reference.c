#include "operator/move.h"
#include "ops/trilu/trilu.h"

Part trilu_kept(const Problem *problem, int64_t row) {
    const Shape *shape = &problem->in[0]->shape;
    int64_t rows = shape->sizes[shape->rank - 2], columns = shape->sizes[shape->rank - 1];
    int64_t k = attrs_int(problem->attrs, "k"), diagonal = row % rows + MAX(MIN(k, columns), -rows);
    if (attrs_int(problem->attrs, "upper"))
        return (Part){.first = MAX(MIN(diagonal, columns), 0), .end = columns};
    return (Part){.end = MAX(MIN(diagonal + 1, columns), 0)};
}

static void list(Move *move, const Reference *reference, Part elements, const void *context) {
    (void)context;
    const Shape *shape = &reference->in[0]->shape;
    int64_t columns = shape->sizes[shape->rank - 1], from[TILE_SIZE];
    for (Span span = {.to = elements.first}; span.to < elements.end; span.to += span.count) {
        int64_t column = span.to % columns;
        Part kept = trilu_kept(reference->problem, span.to / columns);
        span.count = MIN(MIN(columns - column, elements.end - span.to), TILE_SIZE);
        for (int64_t i = 0; i < span.count; i++)
            from[i] = column + i >= kept.first && column + i < kept.end ? span.to + i : FILLER;
        if (!move_gather(move, span, from))
            return;
    }
}

void trilu_reference(Reference *reference) {
    move_run(reference, &(MoveRule){list});
}
