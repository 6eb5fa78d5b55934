#include "operator/move.h"
#include "ops/pad/pad.h"

// Each maps an index outside an axis of `size` to one inside it, or to FILLER.
typedef int64_t Extension(int64_t index, int64_t size);

static int64_t constant(int64_t index, int64_t size) {
    (void)index, (void)size;
    return FILLER;
}

static int64_t edge(int64_t index, int64_t size) {
    return index < 0 ? 0 : size - 1;
}

static int64_t wrap(int64_t index, int64_t size) {
    return (index % size + size) % size;
}

static int64_t reflect(int64_t index, int64_t size) {
    int64_t period = MAX(2 * (size - 1), 1), phase = wrap(index, period);
    return MIN(phase, period - phase);
}

static Extension *extension_for(const char *mode) {
    if (strcmp(mode, "edge") == 0)
        return edge;
    if (strcmp(mode, "wrap") == 0)
        return wrap;
    return strcmp(mode, "reflect") == 0 ? reflect : constant;
}

typedef struct Padding {
    const Shape *x;
    Margins margins;
    Extension *extend;
    int64_t strides[MAX_RANK];
} Padding;

// Cropping comes first, so no cropped element returns in a margin.
static int64_t offset(const void *context, int axis, int64_t index) {
    const Padding *padding = context;
    int64_t before = padding->margins.before[axis],
            kept = pad_kept(&padding->margins, padding->x, axis);
    index -= MAX(before, 0);
    if (index < 0 || index >= kept)
        index = padding->extend(index, kept);
    return index == FILLER ? FILLER : (index - MIN(before, 0)) * padding->strides[axis];
}

static void list(Move *move, const Reference *reference, Part elements, const void *context) {
    (void)context;
    const Shape *x = &reference->in[0]->shape;
    Padding padding = {x, pad_margins(reference->attrs, x->rank),
                       extension_for(attrs_text(reference->attrs, "mode"))};
    shape_broadcast_strides(x, x, padding.strides);
    const Tensor *y = problem_result(reference->problem);
    move_by_axes(move, elements, &y->shape, offset, &padding);
}

void pad_reference(Reference *reference) {
    Dtype scalar = dtype_info(reference->in[0]->dtype)->scalar;
    move_run(reference,
             &(MoveRule){list, .filler = dtype_round(
                                   scalar, attrs_real(reference->attrs, "constant_value"))});
}
