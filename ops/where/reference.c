#include "operator/move.h"
#include "ops/where/where.h"

// The element of an input that a position of the output sees.
static int64_t source_of(const int64_t *strides, const int64_t *index, int rank) {
    int64_t source = 0;
    for (int axis = 0; axis < rank; axis++)
        source += strides[axis] * index[axis];
    return source;
}

static void list_choices(Move *move, const Reference *reference, Part elements,
                         const void *context) {
    const Shape *shape = context;
    const uint8_t *condition = reference->in[CONDITION]->data;
    int64_t strides[B + 1][MAX_RANK], index[MAX_RANK], from[TILE_SIZE];
    for (int slot = CONDITION; slot <= B; slot++)
        shape_broadcast_strides(&reference->in[slot]->shape, shape, strides[slot]);
    shape_unflatten(shape, elements.first, index);
    Span span = {.input = A, .to = elements.first};
    for (int64_t i = elements.first; i < elements.end; i++, shape_next(shape, index)) {
        int slot = condition[source_of(strides[CONDITION], index, shape->rank)] ? A : B;
        if (slot != span.input || span.count == TILE_SIZE) {
            if (!move_gather(move, span, from))
                return;
            span = (Span){.input = slot, .to = i};
        }
        from[span.count++] = source_of(strides[slot], index, shape->rank);
    }
    move_gather(move, span, from);
}

void where_reference(Reference *reference) {
    const Tensor *y = problem_result(reference->problem);
    move_run(reference, &(MoveRule){list_choices, &y->shape});
}
