#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <opspec/kernel.h>

#include "base/text.h"

enum { MAX_RANK = OPSPEC_MAX_RANK };

// No tensor or buffer has more elements, so byte counts and offsets cannot overflow.
#define MAX_ELEMENTS ((int64_t)1 << 48)

typedef struct Shape {
    int rank;
    int64_t sizes[MAX_RANK];
} Shape;

// Whether no size is negative, and those that are not 0 multiply to at most MAX_ELEMENTS.
bool shape_is_valid(const Shape *shape);

// The product of the sizes of axes `first` up to, but not including, `end`.
int64_t shape_product(const Shape *shape, int first, int end);

static inline int64_t shape_count(const Shape *shape) {
    return shape_product(shape, 0, shape->rank);
}

bool shape_equal(const Shape *a, const Shape *b);

// NumPy's rule. `result` may be `a` or `b`.
bool shape_broadcast(const Shape *a, const Shape *b, Shape *result);

// Row-major strides of `shape` when seen as the larger `target`: 0 along broadcast axes.
void shape_broadcast_strides(const Shape *shape, const Shape *target, int64_t *strides);

// The position of the row-major element number `flat`.
void shape_unflatten(const Shape *shape, int64_t flat, int64_t *index);

// Steps `index` to the next position in row-major order. False once it wraps to the first.
bool shape_next(const Shape *shape, int64_t *index);

// "[2, 3]", in a temporary: shape_text(&shape).text lasts to the end of its statement.
typedef struct ShapeText {
    char text[MAX_RANK * 22 + 3];
} ShapeText;
ShapeText shape_text(const Shape *shape);
