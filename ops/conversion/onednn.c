// All three are reorders. The library cannot choose whether an 8-bit float saturates: it does not.
#include "ops/backends/onednn/task.h"

static void require_no_saturation(Task *task) {
    Dtype to = task->call->out[0]->dtype;
    onednn_require(task,
                   !(to & DTYPES_MINIFLOAT & ~OPSPEC_F4E2M1) || !opspec_int(task->call, "saturate"),
                   "oneDNN does not saturate 8-bit floats");
}

ONEDNN_KERNEL(cast) {
    opspec_tensor *x = task->call->in[0], *y = task->call->out[0];
    if (!onednn_require(task, !task->call->invalid, "oneDNN has no such type"))
        return;
    const DtypeInfo *from = dtype_info(x->dtype), *to = dtype_info(y->dtype);
    bool only_widens =
        !from->precision && to->lowest <= from->lowest && to->highest >= from->highest;
    onednn_require(task, to->precision || only_widens, "oneDNN neither truncates nor wraps");
    onednn_require(task,
                   y->dtype != OPSPEC_F8E8M0 ||
                       strcmp(opspec_text(task->call, "round_mode"), "nearest") == 0,
                   "oneDNN has no choice of rounding");
    require_no_saturation(task);
    onednn_reorder(task, x, onednn_desc(task, x), y);
}

#if ONEDNN_AT_LEAST(7)
// The axes along which scales differ, and for blocks how many elements of the last two share one.
typedef struct Granularity {
    int mask, group_rank;
    dnnl_dims_t groups;
} Granularity;

static Granularity granularity(Task *task, const opspec_tensor *x, const opspec_tensor *scale) {
    if (scale->rank <= 1 && scale->count == 1)
        return (Granularity){0};
    int axis = onednn_axis(task, x), last = x->rank - 1;
    int64_t block = opspec_int(task->call, "block_size");
    if (!block)
        return (Granularity){1 << axis};
    onednn_require(task, last > 0 && axis >= last - 1 && x->shape[axis] % block == 0,
                   "oneDNN has only whole blocks, on the last two of several axes");
    return (Granularity){
        (1 << x->rank) - 1, 2, {axis == last ? 1 : block, axis == last ? block : 1}};
}

// A stage that widens the zero points to i32, the one type that every kernel takes for them.
static dnnl_memory_t widen_zero_points(Task *task, const opspec_tensor *zero_point) {
    Desc from = onednn_row_major_desc(task, zero_point, zero_point->dtype);
    Desc to = onednn_row_major_desc(task, zero_point, OPSPEC_I32);
    onednn_require(task, zero_point->dtype & DTYPES_INTEGER,
                   "oneDNN has zero points only for integers");
    (void)ONEDNN_TRY(task, dnnl_reorder_primitive_desc_create, onednn_add_stage(task), from,
                     onednn_engine, to, onednn_engine, NULL);
    onednn_bind_as(task, DNNL_ARG_FROM, zero_point, from);
    return onednn_bind_scratch(task, DNNL_ARG_TO);
}

// `side` is the argument that is quantized.
static void scaled_reorder(Task *task, int side) {
    opspec_call *call = task->call;
    opspec_tensor *x = call->in[0], *scale = call->in[1], *zero_point = call->in[2],
                  *y = call->out[0];
    if (!onednn_require(task, !call->invalid, "oneDNN is not told how many scales there are"))
        return;
    onednn_require(task, side == DNNL_ARG_SRC || !(call->post || y->write_add),
                   "oneDNN would fuse before it scales");
    Granularity by = granularity(task, x, scale);
    onednn_require(task, side == DNNL_ARG_SRC || !by.group_rank,
                   "oneDNN does not quantize by blocks");
    onednn_require(task, side == DNNL_ARG_DST || !(x->dtype & (OPSPEC_I4 | OPSPEC_U4)) || by.mask,
                   "oneDNN has no single scale for 4-bit integers");
    dnnl_memory_t zeros = zero_point ? widen_zero_points(task, zero_point) : NULL;
    Desc from = onednn_desc(task, x), to = onednn_desc(task, y);
    dnnl_primitive_attr_t attr = onednn_attr(task, y, y->rank);
    dnnl_data_type_t scale_type = onednn_type(task, scale->dtype);
    (void)ONEDNN_TRY(task, dnnl_primitive_attr_set_scales, attr, side, by.mask, by.group_rank,
                     by.groups, scale_type);
    if (zero_point)
        (void)ONEDNN_TRY(task, dnnl_primitive_attr_set_zero_points, attr, side, by.mask,
                         by.group_rank, by.groups, dnnl_s32);
    (void)ONEDNN_TRY(task, dnnl_reorder_primitive_desc_create, onednn_add_stage(task), from,
                     onednn_engine, to, onednn_engine, attr);
    onednn_pick_kernel(task);
    onednn_bind_as(task, DNNL_ARG_FROM, x, from);
    onednn_bind_as(task, DNNL_ARG_TO, y, to);
    onednn_bind_as(task, DNNL_ARG_ATTR_SCALES | side, scale,
                   onednn_row_major_desc(task, scale, scale->dtype));
    if (zero_point)
        onednn_bind_memory(task, DNNL_ARG_ATTR_ZERO_POINTS | side, zeros);
    onednn_bind_steps(task);
}

ONEDNN_KERNEL(quantize_linear) {
    require_no_saturation(task);
    scaled_reorder(task, DNNL_ARG_DST);
}

ONEDNN_KERNEL(dequantize_linear) {
    scaled_reorder(task, DNNL_ARG_SRC);
}
#endif
