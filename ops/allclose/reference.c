#include "operator/broadcast.h"
#include "operator/split.h"
#include "ops/allclose/allclose.h"
#include "ops/allclose/closeness.h"

void allclose_forward(Reference *reference) {
    Closeness closeness = closeness_of(reference->attrs);
    Shape shape;
    shape_broadcast(&reference->in[0]->shape, &reference->in[1]->shape, &shape);
    Broadcast left = broadcast_to(reference->in[0], &shape);
    Broadcast right = broadcast_to(reference->in[1], &shape);
    double a[TILE_SIZE], b[TILE_SIZE];
    int64_t total = shape_count(&shape), all = true;
    for (int64_t first = 0; first < total && all; first += TILE_SIZE) {
        int64_t count = MIN(total - first, TILE_SIZE);
        if (reference_expired(reference, count))
            return;
        broadcast_load(&left, first, count, a);
        broadcast_load(&right, first, count, b);
        for (int64_t i = 0; i < count; i++)
            all &= is_close(&closeness, a[i], b[i]);
    }
    reference_emit_integers(reference, (Tile){0, 0, 1, .integers = &all}, OPSPEC_BOOL);
}
