// Random problems for the operators that go by indices, offsets or an equation.
#pragma once

#include "tests/unit/operator/harness.h"

static inline Shape draw_small_shape(Bench *bench, int rank) {
    Shape shape = {rank};
    for (int axis = 0; axis < rank; axis++)
        shape.sizes[axis] = draw(bench, 1, 4);
    return shape;
}

static inline void add_indices(Bench *bench, Shape shape) {
    add_input(bench, OPSPEC_I64, shape);
    bench->problem.op->expose(&bench->problem, bench->problem.in_count - 1, bench->seed);
}

static inline void make_cross_entropy(Bench *bench) {
    static const char *const reductions[] = {"mean", "sum", "none"};
    int rows = draw(bench, 1, 9), columns = draw(bench, 1, 6);
    set_text(bench, "reduction", reductions[draw(bench, 0, 2)]);
    set_reals(bench, "label_smoothing", REALS(0.25 * draw(bench, 0, 2)));
    add_input(bench, OPSPEC_F64, SHAPE(rows, columns));
    add_indices(bench, SHAPE(rows));
}

static inline void make_grouped_matmul(Bench *bench) {
    Shape b = draw_small_shape(bench, 3);
    int rows = draw(bench, 0, 9);
    add_input(bench, OPSPEC_F64, SHAPE(rows, b.sizes[1]));
    add_input(bench, OPSPEC_F64, b);
    add_indices(bench, SHAPE(b.sizes[0] + 1));
}

static inline void make_gather_nd(Bench *bench) {
    Shape x = draw_small_shape(bench, draw(bench, 1, 4)), indices = x;
    indices.rank = draw(bench, 0, x.rank - 1);
    set_int(bench, "batch_dims", indices.rank);
    int depth = draw(bench, 1, x.rank - indices.rank);
    indices.sizes[indices.rank++] = draw(bench, 0, 5);
    indices.sizes[indices.rank++] = depth;
    add_input(bench, OPSPEC_F64, x);
    add_indices(bench, indices);
}

static inline void make_scatter_nd(Bench *bench) {
    static const char *const reductions[] = {"none", "add", "mul", "max", "min"};
    Shape x = draw_small_shape(bench, draw(bench, 1, 4));
    int depth = draw(bench, 0, x.rank), reduction = draw(bench, 0, 4);
    Shape updates = {1, {draw(bench, 0, reduction ? 6 : (int)shape_product(&x, 0, depth))}};
    for (int axis = depth; axis < x.rank; axis++)
        updates.sizes[updates.rank++] = x.sizes[axis];
    set_text(bench, "reduction", reductions[reduction]);
    add_input(bench, OPSPEC_F64, x);
    add_indices(bench, SHAPE(updates.sizes[0], depth));
    add_input(bench, OPSPEC_F64, updates);
}

static inline void make_trilu(Bench *bench) {
    add_input(bench, OPSPEC_F64, draw_small_shape(bench, draw(bench, 2, 3)));
    set_int(bench, "k", draw(bench, -5, 5));
    set_int(bench, "upper", draw(bench, 0, 1));
}

// Letters repeat inside an operand, and some operands broadcast one.
static inline void make_einsum(Bench *bench) {
    Shape sizes = draw_small_shape(bench, 4);
    Text equation = {0};
    bool is_used[4] = {false};
    for (int left = draw(bench, 1, 3); left > 0; left--) {
        Shape shape = {draw(bench, 0, 3)};
        int broadcast = draw(bench, 0, 7);
        for (int axis = 0; axis < shape.rank; axis++) {
            int letter = draw(bench, 0, 3);
            is_used[letter] = true;
            shape.sizes[axis] = letter == broadcast ? 1 : sizes.sizes[letter];
            text_format(&equation, "%c", 'a' + letter);
        }
        text_add(&equation, left > 1 ? "," : "->");
        add_input(bench, OPSPEC_F64, shape);
    }
    for (int letter = 3; letter >= 0; letter--)
        if (is_used[letter] && draw(bench, 0, 1))
            text_format(&equation, "%c", 'a' + letter);
    set_text(bench, "equation", text_finish(&equation, &bench->arena));
}

#define INDEXED_MAKERS                                                                             \
    {"cross_entropy", make_cross_entropy}, {"einsum", make_einsum}, {"gather_nd", make_gather_nd}, \
        {"grouped_matmul", make_grouped_matmul}, {"scatter_nd", make_scatter_nd}, {                \
        "trilu", make_trilu                                                                        \
    }
