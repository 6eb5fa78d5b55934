// grouped_matmul. route.c has moe_route, and moe is a formula in op.c.
#include "operator/reference.h"
#include "operator/evaluator.h"
#include "operator/indices.h"
#include "ops/experts/experts.h"
#include "ops/matmul/matmul.h"

static void emit_zeros(Reference *reference, int output, int64_t first, int64_t count) {
    static const double zeros[TILE_SIZE];
    for (int64_t done = 0; reference->out[output] && done < count; done += TILE_SIZE)
        reference_emit(reference,
                       (Tile){output, first + done, MIN(count - done, TILE_SIZE), zeros});
}

static Submatrix transposed(Submatrix part) {
    part.is_transposed = true;
    return part;
}

void grouped_matmul_reference(Reference *reference) {
    const Tensor *offsets = reference->in[GROUPED_OFFSETS];
    const int64_t *sizes = reference->in[GROUPED_B]->shape.sizes, depth = sizes[1],
                  width = sizes[2];
    if (depth == 0 || width == 0) {
        reference_emit_all_zeros(reference);
        return;
    }
    reference->is_random = problem_has_random_floats(reference->problem);
    for (int64_t group = 0; group < sizes[0] && !reference_expired(reference, 1); group++) {
        int64_t first = index_at(offsets, group), rows = index_at(offsets, group + 1) - first;
        Submatrix a = {reference->in[GROUPED_A], first, rows, depth};
        Submatrix b = {reference->in[GROUPED_B], group * depth, depth, width};
        if (!reference->problem->backward) {
            if (rows > 0)
                matmul_part(reference, a, b, 0, first * width);
        } else if (rows > 0) {
            Submatrix dy = {reference->dy[0], first, rows, width};
            matmul_part(reference, dy, transposed(b), GROUPED_A, first * depth);
            matmul_part(reference, transposed(a), dy, GROUPED_B, group * depth * width);
        } else {
            emit_zeros(reference, GROUPED_B, group * depth * width, depth * width);
        }
    }
}
