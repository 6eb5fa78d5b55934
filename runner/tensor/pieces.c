#include "tensor/pieces.h"

#include <stdlib.h>

// In bytes. Each piece is a mapping of its own, of which a process may have some 65,000.
enum { SMALLEST_BUFFER = 32 << 20, NARROWEST_GAP = 512 << 10, MOST_PIECES = 8192 };

// A process has 2^47 bytes of addresses for all of its tensors.
static const int64_t largest_buffer = 1LL << 43;

// The axis with the shortest stride above `stride`, of those longer than 1; or -1.
static int next_axis(const Layout *layout, const Shape *shape, int64_t stride) {
    int next = -1;
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->sizes[axis] > 1 && llabs(layout->strides[axis]) > stride &&
            (next < 0 || llabs(layout->strides[axis]) < llabs(layout->strides[next])))
            next = axis;
    return next;
}

Pieces operand_pieces(const Operand *operand) {
    const Layout *layout = &operand->layout;
    const Tensor *tensor = &operand->tensor;
    int size = dtype_info(tensor->dtype)->size;
    if (layout->extent < SMALLEST_BUFFER / size || layout->extent > largest_buffer / size ||
        layout->extent / 4 < tensor_count(tensor) || !tensor_count(tensor) || tensor->sparse ||
        layout->block_count || dtype_bits(tensor->dtype) < 8 ||
        layout_may_overlap(layout, &tensor->shape))
        return (Pieces){0};
    Pieces pieces = {.count = 1, .span = 1, .lowest = layout->offset};
    int64_t stride = 0, reach = 1;
    for (int axis; (axis = next_axis(layout, &tensor->shape, stride)) >= 0;) {
        int64_t length = tensor->shape.sizes[axis];
        stride = llabs(layout->strides[axis]);
        pieces.lowest += MIN(layout->strides[axis], 0) * (length - 1);
        bool is_near = stride - reach < NARROWEST_GAP / size;
        reach += stride * (length - 1);
        if (is_near) {
            pieces = (Pieces){.count = 1, .span = reach, .lowest = pieces.lowest};
            continue;
        }
        pieces.count *= pieces.sizes[pieces.rank] = length;
        pieces.strides[pieces.rank++] = stride;
    }
    return pieces.count <= MOST_PIECES ? pieces : (Pieces){0};
}

int64_t piece_offset(const Pieces *pieces, int64_t number) {
    int64_t offset = pieces->lowest;
    for (int axis = 0; axis < pieces->rank; number /= pieces->sizes[axis++])
        offset += number % pieces->sizes[axis] * pieces->strides[axis];
    return offset;
}
