// Random problems for the reductions and the operators that move data.
#pragma once

#include "tests/unit/operator/harness.h"

// Sizes from 1 to 5, and any axis, which it gives from the front.
static inline int add_x_and_axis(Bench *bench) {
    Shape shape = {draw(bench, 1, 4)};
    for (int axis = 0; axis < shape.rank; axis++)
        shape.sizes[axis] = draw(bench, 1, 5);
    add_input(bench, OPSPEC_F64, shape);
    int axis = draw(bench, 0, shape.rank - 1);
    set_int(bench, "axis", axis - shape.rank * draw(bench, 0, 1));
    for (const AttrDecl *attr = bench->problem.op->attrs; attr->name; attr++)
        if (attr->type == ATTR_FLAG)
            set_int(bench, attr->name, draw(bench, 0, 1));
    return axis;
}

static inline void make_cum_sum(Bench *bench) {
    add_x_and_axis(bench);
}

static inline void make_reduce(Bench *bench) {
    add_x_and_axis(bench);
    Shape axes = {0};
    for (int axis = 0; axis < bench->in[0]->shape.rank; axis++)
        if (draw(bench, 0, 1))
            axes.sizes[axes.rank++] = axis;
    set_ints(bench, "axes", axes);
    bench->problem.op->expose(&bench->problem, 0, bench->seed);
    // A difference would step right over a tiny group.
    for (int64_t i = 0; i < tensor_count(bench->in[0]); i++)
        if (fabs(tensor_get(bench->in[0], i)) < 0x1p-28)
            tensor_set(bench->in[0], i, 0x1p32 * tensor_get(bench->in[0], i));
    if (strcmp(bench->problem.op->name, "reduce_prod") == 0 && draw(bench, 0, 1))
        tensor_set(bench->in[0], 0, 0);
}

static inline void make_top_k(Bench *bench) {
    int axis = add_x_and_axis(bench);
    set_int(bench, "k", draw(bench, 0, (int)bench->in[0]->shape.sizes[axis]));
}

static inline void make_transpose(Bench *bench) {
    int turn = add_x_and_axis(bench);
    Shape perm = {bench->in[0]->shape.rank};
    for (int axis = 0; axis < perm.rank; axis++)
        perm.sizes[axis] = (axis + turn) % perm.rank;
    if (turn)
        set_ints(bench, "perm", perm);
}

static inline void make_reshape(Bench *bench) {
    int axis = add_x_and_axis(bench);
    set_ints(bench, "shape", (Shape){2, {-1, bench->in[0]->shape.sizes[axis]}});
}

static inline void make_expand(Bench *bench) {
    add_x_and_axis(bench);
    const Shape *x = &bench->in[0]->shape;
    Shape shape = {x->rank + 1, {draw(bench, 1, 3)}};
    for (int axis = 0; axis < x->rank; axis++)
        shape.sizes[axis + 1] = x->sizes[axis] == 1 ? draw(bench, 1, 3) : 1;
    set_ints(bench, "shape", shape);
}

static inline void make_slice(Bench *bench) {
    int axis = add_x_and_axis(bench), start = draw(bench, -6, 6), end = draw(bench, -6, 6);
    int step = draw(bench, 1, 2) * (start < end ? 1 : -1);
    set_ints(bench, "axes", (Shape){1, {axis}});
    set_ints(bench, "starts", (Shape){1, {start}});
    set_ints(bench, "ends", (Shape){1, {end}});
    set_ints(bench, "steps", (Shape){1, {step}});
}

static inline void make_pad(Bench *bench) {
    static const char *const modes[] = {"constant", "reflect", "edge", "wrap"};
    int axis = add_x_and_axis(bench), crop = (int)(bench->in[0]->shape.sizes[axis] - 1) / 2;
    int before = draw(bench, -crop, 7), after = draw(bench, -crop, 7);
    set_ints(bench, "axes", (Shape){1, {axis}});
    set_ints(bench, "pads", (Shape){2, {before, after}});
    set_text(bench, "mode", modes[draw(bench, 0, 3)]);
}

static inline void make_split(Bench *bench) {
    int axis = add_x_and_axis(bench), rest = (int)bench->in[0]->shape.sizes[axis];
    Shape sizes = {draw(bench, 1, 4)};
    for (int i = 0; i < sizes.rank; rest -= (int)sizes.sizes[i++])
        sizes.sizes[i] = i < sizes.rank - 1 ? draw(bench, 0, rest) : rest;
    set_ints(bench, "split", sizes);
}

static inline void make_gather(Bench *bench) {
    add_x_and_axis(bench);
    Shape shape = {draw(bench, 0, 2), {3}};
    shape.sizes[1] = draw(bench, 0, 4);
    add_input(bench, OPSPEC_I64, shape);
    bench->problem.op->expose(&bench->problem, 1, bench->seed);
}

static inline void make_scatter_elements(Bench *bench) {
    static const char *const reductions[] = {"none", "add", "mul", "max", "min"};
    add_x_and_axis(bench);
    Shape shape = bench->in[0]->shape;
    for (int axis = 0; axis < shape.rank; axis++)
        shape.sizes[axis] -= draw(bench, 0, 3) == 0;
    add_input(bench, OPSPEC_I64, shape);
    add_input(bench, OPSPEC_F64, shape);
    set_text(bench, "reduction", reductions[draw(bench, 0, 4)]);
    bench->problem.op->expose(&bench->problem, 1, bench->seed);
}

#define SELECTION_MAKERS                                                                           \
    {"reduce_sum", make_reduce}, {"reduce_mean", make_reduce}, {"reduce_max", make_reduce},        \
        {"reduce_min", make_reduce}, {"reduce_prod", make_reduce}, {"reduce_l1", make_reduce},     \
        {"reduce_l2", make_reduce}, {"reduce_log_sum_exp", make_reduce},                           \
        {"cum_sum", make_cum_sum}, {"top_k", make_top_k}, {"transpose", make_transpose},           \
        {"reshape", make_reshape}, {"expand", make_expand}, {"slice", make_slice},                 \
        {"pad", make_pad}, {"split", make_split}, {"gather", make_gather}, {                       \
        "scatter_elements", make_scatter_elements                                                  \
    }
