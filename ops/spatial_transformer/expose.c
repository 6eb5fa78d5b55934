#include "ops/spatial_transformer/spatial_transformer.h"
#include "tensor/fill.h"

static double draw(uint64_t key, int64_t index, double low, double high) {
    return low + (high - low) * fill_random_unit(key, (uint64_t)index);
}

// A normal theta sends most samples outside. This one turns, scales, shears and shifts the image so
// that most land inside, and some cross its edges.
void spatial_transformer_expose(const Problem *problem, int slot, uint64_t key) {
    if (slot != 1)
        return;
    Tensor *theta = problem->in[slot];
    for (int64_t first = 0; first < tensor_count(theta); first += 6) {
        double half_tangent = draw(key, first, -0.5, 0.5), square = half_tangent * half_tangent;
        double cosine = (1 - square) / (1 + square), sine = 2 * half_tangent / (1 + square);
        double width = draw(key, first + 1, 0.7, 1.2), height = draw(key, first + 2, 0.7, 1.2);
        double matrix[6] = {
            width * cosine,
            -height * sine + draw(key, first + 3, -0.1, 0.1),
            draw(key, first + 4, -0.25, 0.25),
            width * sine,
            height * cosine,
            draw(key, first + 5, -0.25, 0.25),
        };
        dtype_store(theta->dtype, theta->data, first, 6, matrix);
    }
    theta->is_random = false;
}
