#include <math.h>

#include "operator/rework.h"
#include "ops/pool/pool.h"
#include "tensor/fill.h"

// Normal data seldom fill a window with negative values, which alone show a maximum that starts
// from 0 or reads the padding. So alternate halves of the planes are made negative, and some
// hugely so. Going backward, the middle of each plane has whole numbers, which tie.
static void expose_planes(const Problem *problem, Tensor *x, uint64_t key, Part planes) {
    int64_t pixels = shape_product(&x->shape, FIRST_SPATIAL_AXIS, x->shape.rank);
    int64_t first_turn = (int64_t)(fill_random_bits(key, 0) % 2);
    double remote = remote_magnitude(problem, x);
    for (int64_t plane = planes.first; plane < planes.end; plane++) {
        int64_t number = plane + problem->first_row;
        int64_t first = plane * pixels, turn = (first_turn + number) % 2;
        bool is_remote = remote > 0 && number % 3 == 1;
        for (int64_t i = first + turn * pixels / 2; i < first + (turn + 1) * pixels / 2; i++) {
            double value = tensor_get(x, i);
            tensor_set(x, i, is_remote ? made_remote(value, -remote) : -fabs(value));
        }
        for (int64_t i = first + pixels / 4; problem->backward && i < first + pixels * 3 / 4; i++)
            tensor_set(x, i, floor(tensor_get(x, i)));
    }
}

RowKinds max_pool_row_kinds(const Problem *problem) {
    return (RowKinds){shape_product(&problem->in[0]->shape, 0, FIRST_SPATIAL_AXIS), 2};
}

void max_pool_expose(const Problem *problem, int slot, uint64_t key) {
    Tensor *x = problem->in[slot];
    if (!(x->dtype & DTYPES_UNSIGNED))
        rework_items(problem, x, key, shape_product(&x->shape, 0, FIRST_SPATIAL_AXIS),
                     expose_planes);
}
