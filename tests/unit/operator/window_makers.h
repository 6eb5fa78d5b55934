// Random cases of gemm, convolution, pooling and sampling, for test_gradients.c.
#pragma once

#include "tests/unit/operator/harness.h"

static inline void set_one_of(Bench *bench, const char *name, const char *a, const char *b,
                              const char *c) {
    set_text(bench, name, (const char *[]){a, b, c}[draw(bench, 0, 2)]);
}

static inline Shape draw_list(Bench *bench, int count, int low, int high) {
    Shape list = {count};
    for (int i = 0; i < count; i++)
        list.sizes[i] = draw(bench, low, high);
    return list;
}

static inline Shape after_two_axes(int64_t first, int64_t second, Shape rest) {
    Shape shape = {rest.rank + 2, {first, second}};
    for (int i = 0; i < rest.rank; i++)
        shape.sizes[i + 2] = rest.sizes[i];
    return shape;
}

static inline int draw_seldom_empty(Bench *bench, int high) {
    return draw(bench, 0, 15) ? draw(bench, 1, high) : 0;
}

static inline void make_gemm(Bench *bench) {
    int m = draw(bench, 0, 15) ? draw_seldom_empty(bench, 5) : 300;
    int k = draw_seldom_empty(bench, 5), n = draw_seldom_empty(bench, 5);
    bool turns_a = draw(bench, 0, 1), turns_b = draw(bench, 0, 1);
    add_input(bench, OPSPEC_F64, turns_a ? SHAPE(k, m) : SHAPE(m, k));
    add_input(bench, OPSPEC_F64, turns_b ? SHAPE(n, k) : SHAPE(k, n));
    add_input(bench, OPSPEC_F64,
              (Shape[]){{0}, {1, {n}}, {2, {m, 1}}, {2, {m, n}}}[draw(bench, 0, 3)]);
    set_int(bench, "transA", turns_a);
    set_int(bench, "transB", turns_b);
    set_reals(bench, "alpha", REALS(-0.7));
    set_reals(bench, "beta", REALS(1.5));
}

// Sets the attributes that all windows have, and gives spatial sizes that any such window fits.
static inline Shape draw_windows(Bench *bench, Shape *kernel) {
    int rank = draw(bench, 1, 3);
    *kernel = draw_list(bench, rank, 1, rank == 3 ? 2 : 3);
    set_ints(bench, "kernel_shape", *kernel);
    set_ints(bench, "strides", draw_list(bench, rank, 1, 3));
    set_ints(bench, "dilations", draw_list(bench, rank, 1, 2));
    if (draw(bench, 0, 2))
        set_ints(bench, "pads", draw_list(bench, 2 * rank, 0, 1));
    else
        set_one_of(bench, "auto_pad", "SAME_UPPER", "SAME_LOWER", "VALID");
    if (rank == 1 && draw(bench, 0, 3) == 0)
        return SHAPE(600); // several bands
    return rank == 3 ? draw_list(bench, rank, 3, 4) : draw_list(bench, rank, 5, 7);
}

static inline void make_conv(Bench *bench) {
    bool is_transposed = strcmp(bench->problem.op->name, "conv_transpose") == 0;
    Shape kernel, sizes = draw_windows(bench, &kernel);
    int64_t groups = draw(bench, 1, 2), in = draw_seldom_empty(bench, 2),
            out = draw_seldom_empty(bench, 2);
    add_input(bench, OPSPEC_F64, after_two_axes(draw_seldom_empty(bench, 2), groups * in, sizes));
    add_input(bench, OPSPEC_F64,
              is_transposed ? after_two_axes(groups * in, out, kernel)
                            : after_two_axes(groups * out, in, kernel));
    add_input(bench, OPSPEC_F64, SHAPE(groups * out));
    set_int(bench, "group", groups);
}

// Padding as wide as a window would make some that hold nothing else, and have no value.
static inline void make_pool(Bench *bench) {
    Shape kernel, sizes = draw_windows(bench, &kernel);
    for (int i = 0; i < kernel.rank; i++)
        kernel.sizes[i] = MAX(kernel.sizes[i], 2);
    set_ints(bench, "kernel_shape", kernel);
    set_int(bench, "ceil_mode", draw(bench, 0, 1));
    set_int(bench, "count_include_pad", draw(bench, 0, 1));
    add_input(bench, OPSPEC_F64, after_two_axes(draw_seldom_empty(bench, 2), 2, sizes));
}

static inline void make_global_pool(Bench *bench) {
    add_input(bench, OPSPEC_F64, draw_list(bench, draw(bench, 3, 6), 1, 3));
}

static inline void make_grid_sample(Bench *bench) {
    int rank = draw(bench, 1, 3), batch = draw_seldom_empty(bench, 2);
    Shape sizes = draw_list(bench, rank, 1, 5), grid = draw_list(bench, rank + 2, 1, 3);
    grid.sizes[0] = batch;
    grid.sizes[rank + 1] = rank;
    add_input(bench, OPSPEC_F64, after_two_axes(batch, draw_seldom_empty(bench, 2), sizes));
    add_input(bench, OPSPEC_F64, grid);
    set_one_of(bench, "mode", "nearest", "linear", "cubic");
    set_one_of(bench, "padding_mode", "zeros", "border", "reflection");
    set_int(bench, "align_corners", draw(bench, 0, 1));
}

static inline void make_affine_grid(Bench *bench) {
    int rank = draw(bench, 2, 3), batch = draw_seldom_empty(bench, 3);
    add_input(bench, OPSPEC_F64, SHAPE(batch, rank, rank + 1));
    set_ints(bench, "size", after_two_axes(batch, 1, draw_list(bench, rank, 0, 6)));
    set_int(bench, "align_corners", draw(bench, 0, 1));
}

#define WINDOW_MAKERS                                                                              \
    {"gemm", make_gemm}, {"conv", make_conv}, {"conv_transpose", make_conv},                       \
        {"max_pool", make_pool}, {"average_pool", make_pool},                                      \
        {"global_average_pool", make_global_pool}, {"grid_sample", make_grid_sample}, {            \
        "affine_grid", make_affine_grid                                                            \
    }
