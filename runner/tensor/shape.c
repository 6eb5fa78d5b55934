#include "tensor/shape.h"

#include <inttypes.h>

bool shape_is_valid(const Shape *shape) {
    int64_t product = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        int64_t size = shape->sizes[axis];
        if (size < 0 || __builtin_mul_overflow(product, MAX(size, 1), &product))
            return false;
    }
    return product <= MAX_ELEMENTS;
}

int64_t shape_product(const Shape *shape, int first, int end) {
    int64_t product = 1;
    for (int axis = first; axis < end; axis++)
        product *= shape->sizes[axis];
    return product;
}

bool shape_equal(const Shape *a, const Shape *b) {
    return a->rank == b->rank && memcmp(a->sizes, b->sizes, (size_t)a->rank * sizeof(int64_t)) == 0;
}

static int64_t size_from_back(const Shape *shape, int back) {
    return back <= shape->rank ? shape->sizes[shape->rank - back] : 1;
}

bool shape_broadcast(const Shape *a, const Shape *b, Shape *result) {
    Shape joined = {.rank = MAX(a->rank, b->rank)};
    for (int back = 1; back <= joined.rank; back++) {
        int64_t left = size_from_back(a, back), right = size_from_back(b, back);
        if (left != right && left != 1 && right != 1)
            return false;
        joined.sizes[joined.rank - back] = left == 1 ? right : left;
    }
    *result = joined;
    return true;
}

void shape_broadcast_strides(const Shape *shape, const Shape *target, int64_t *strides) {
    int64_t stride = 1;
    for (int back = 1; back <= target->rank; back++) {
        int64_t size = size_from_back(shape, back);
        strides[target->rank - back] = size == 1 ? 0 : stride;
        stride *= size;
    }
}

void shape_unflatten(const Shape *shape, int64_t flat, int64_t *index) {
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        int64_t size = MAX(shape->sizes[axis], 1);
        index[axis] = flat % size;
        flat /= size;
    }
}

bool shape_next(const Shape *shape, int64_t *index) {
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        if (++index[axis] < shape->sizes[axis])
            return true;
        index[axis] = 0;
    }
    return false;
}

ShapeText shape_text(const Shape *shape) {
    ShapeText out = {"["};
    size_t length = 1;
    for (int axis = 0; axis < shape->rank; axis++)
        length += (size_t)snprintf(out.text + length, sizeof out.text - length, "%s%" PRId64,
                                   axis ? ", " : "", shape->sizes[axis]);
    out.text[length] = ']';
    return out;
}
