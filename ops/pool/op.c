#include "operator/infer.h"
#include "ops/pool/pool.h"

bool pool_read(Inference *call, Window *window) {
    int64_t sizes[WINDOW_AXES] = {0};
    return window_open(call, window) && window_list(call, window, "kernel_shape", 1, 1, sizes) &&
           window_read(call, sizes, window) &&
           window_slide(call, attrs_int(call->attrs, "ceil_mode"), window);
}

static bool infer_windows(Inference *call) {
    Window window;
    if (!pool_read(call, &window))
        return false;
    Shape shape = call->in[0]->shape;
    for (int i = 0; i < window.rank; i++)
        shape.sizes[FIRST_SPATIAL_AXIS + i] = window_axis(&window, i)->out;
    for (int i = 1; i < call->out_count; i++)
        call->out[i].shape = shape;
    return infer_output(call, &shape);
}

static bool infer_global(Inference *call) {
    Shape shape = call->in[0]->shape;
    if (shape.rank <= FIRST_SPATIAL_AXIS)
        return window_open(call, &(Window){0});
    for (int i = FIRST_SPATIAL_AXIS; i < shape.rank; i++)
        shape.sizes[i] = 1;
    return infer_output(call, &shape);
}

#define POOL_ATTRS                                                                                 \
    {"kernel_shape", ATTR_INTS, "The window's size along each spatial axis", .required = true},    \
        {"ceil_mode", ATTR_FLAG, "Keep a last window that passes the padding's end", "false"},     \
        WINDOW_ATTRS

static const AttrDecl max_attrs[] = {
    POOL_ATTRS,
    {"storage_order", ATTR_FLAG, "Count indices column-major within each plane", "false"},
    {0},
};

static const AttrDecl average_attrs[] = {
    POOL_ATTRS,
    {"count_include_pad", ATTR_FLAG, "Count the padding's zeros in the divisor", "false"},
    {0},
};

static const PortDecl inputs[] = {{"x", "[N, C] and 1 to 3 spatial axes", DTYPES_REAL}, {0}};

static const PortDecl max_outputs[] = {
    {"y", "The greatest element of each window", DTYPES_REAL},
    {"indices", "Where it is in the whole of x, flattened", OPSPEC_I64 | OPSPEC_I32, OPSPEC_I64,
     .optional = true},
    {0},
};

static const Operator operators[] = {
    {
        .name = "max_pool",
        .summary = "The maximum over sliding windows; padding never wins, and NaN always does",
        .inputs = inputs,
        .outputs = max_outputs,
        .attrs = max_attrs,
        .example = "inputs:\n  x: {shape: [2, 17, 9, 12]}\n"
                   "attrs: {kernel_shape: [3, 3], strides: [2, 2], pads: [1, 1, 1, 1]}\n",
        .may_lose_nan = true,
        .infer = infer_windows,
        .expose = max_pool_expose,
        .row_kinds = max_pool_row_kinds,
        .scratch = pool_scratch,
        .forward = max_pool_forward,
        .backward = max_pool_backward,
    },
    {
        .name = "average_pool",
        .summary = "The mean over sliding windows",
        .inputs = inputs,
        .outputs = (const PortDecl[]){{"y", "The mean of each window", DTYPES_REAL}, {0}},
        .attrs = average_attrs,
        .example = "inputs:\n  x: {shape: [2, 17, 9, 12]}\n"
                   "attrs: {kernel_shape: [3, 3], pads: [1, 1, 1, 1]}\n",
        .infer = infer_windows,
        .scratch = pool_scratch,
        .forward = average_pool_forward,
        .backward = average_pool_backward,
    },
    {
        .name = "global_average_pool",
        .summary = "The mean over all spatial axes",
        .inputs = (const PortDecl[]){{"x", "[N, C] and spatial axes", DTYPES_REAL}, {0}},
        .outputs = (const PortDecl[]){{"y", "[N, C, 1, ...]", DTYPES_REAL}, {0}},
        .example = "inputs:\n  x: {shape: [2, 17, 7, 7]}\n",
        .infer = infer_global,
        .scratch = pool_scratch,
        .forward = average_pool_forward,
        .backward = average_pool_backward,
    },
};

const Family pool_family = {operators, LENGTH(operators)};
