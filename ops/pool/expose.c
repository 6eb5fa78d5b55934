#include <math.h>

#include "operator/rework.h"
#include "ops/pool/pool.h"
#include "tensor/fill.h"

// Normal data seldom fill a window with negative values, which alone show a maximum that starts
// from 0 or reads the padding. So alternate halves of the planes are made negative, and some
// hugely so. Going backward, the middle of each plane has whole numbers, which tie.
void max_pool_expose(const Problem *problem, int slot, uint64_t key) {
    Tensor *x = problem->in[slot];
    int64_t pixels = shape_product(&x->shape, FIRST_SPATIAL_AXIS, x->shape.rank);
    int64_t turn = (int64_t)(fill_random_bits(key, 0) % 2), total = tensor_count(x);
    if (x->dtype & DTYPES_UNSIGNED)
        return;
    double remote = remote_magnitude(problem, x);
    for (int64_t first = 0; first < total; first += pixels, turn = !turn) {
        bool is_remote = remote > 0 && first / pixels % 3 == 1;
        for (int64_t i = first + turn * pixels / 2; i < first + (turn + 1) * pixels / 2; i++) {
            double value = tensor_get(x, i);
            tensor_set(x, i, is_remote ? made_remote(value, -remote) : -fabs(value));
        }
    }
    for (int64_t first = 0; problem->backward && first < total; first += pixels)
        for (int64_t i = first + pixels / 4; i < first + pixels * 3 / 4; i++)
            tensor_set(x, i, floor(tensor_get(x, i)));
}
