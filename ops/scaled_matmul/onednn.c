// The library's matmul, with scales and zero points as its attributes.
#include "ops/backends/onednn/task.h"
#include "ops/conversion/blocks.h"
#include "ops/scaled_matmul/slots.h"

#if ONEDNN_AT_LEAST(7)
static int argument_of(int slot) {
    return slot == A ? DNNL_ARG_SRC : DNNL_ARG_WEIGHTS;
}

// Scales that differ along K, or that neighbours share, need groups.
static void describe_scaling(Task *task, dnnl_primitive_attr_t attr, int slot) {
    const opspec_call *call = task->call;
    const opspec_tensor *x = call->in[slot];
    const opspec_tensor *scales = call->in[SCALES + slot], *zeros = call->in[ZEROS + slot];
    BlockGrid grid = block_grid_named(x->shape, call->attrs, block_attr(slot));
    int mask = (grid.count[0] > 1) | (grid.count[1] > 1) << 1, group_rank = 0;
    if (mask && !(slot == B && grid.count[0] == 1 && grid.size[1] == 1)) {
        mask = 3;
        group_rank = 2;
    }
    onednn_require(task,
                   !(scales || zeros) ||
                       (x->shape[0] % grid.size[0] == 0 && x->shape[1] % grid.size[1] == 0),
                   "oneDNN has only whole blocks");
    dnnl_dims_t groups = {grid.size[0], grid.size[1]};
    if (scales)
        (void)ONEDNN_TRY(task, dnnl_primitive_attr_set_scales, attr, argument_of(slot), mask,
                         group_rank, groups, onednn_type(task, scales->dtype));
    if (zeros && onednn_require(task, x->dtype & DTYPES_INTEGER && zeros->dtype & DTYPES_INTEGER,
                                "oneDNN has zero points only for integers"))
        (void)ONEDNN_TRY(task, dnnl_primitive_attr_set_zero_points, attr, argument_of(slot), mask,
                         group_rank, groups, onednn_type(task, zeros->dtype));
}

static void bind_scaling(Task *task, int kind, int slot, const opspec_tensor *tensor) {
    if (tensor)
        onednn_bind_as(task, kind | argument_of(slot), tensor,
                       onednn_row_major_desc(task, tensor, tensor->dtype));
}

ONEDNN_KERNEL(scaled_matmul) {
    opspec_call *call = task->call;
    opspec_tensor *a = call->in[A], *b = call->in[B], *bias = call->in[BIAS], *y = call->out[0];
    double alpha = opspec_real(call, "alpha");
    if (!onednn_require(task, !call->invalid, "oneDNN is not told how many scales there are"))
        return;
    onednn_require(
        task, alpha == 1 || (alpha != 0 && !bias && !call->post && !y->write_add),
        "oneDNN has only the output's scale for alpha, which would divide what is added");
    dnnl_primitive_attr_t attr = onednn_attr(task, y, 2);
    describe_scaling(task, attr, A);
    describe_scaling(task, attr, B);
    if (alpha != 1)
        (void)ONEDNN_TRY(task, dnnl_primitive_attr_set_scales_mask, attr, DNNL_ARG_DST, 0);
    // This lets it dequantise integer weights, in the type of a and in no narrower one.
    if (a->dtype & DTYPES_FLOAT && b->dtype & DTYPES_INTEGER)
        (void)ONEDNN_TRY(task, dnnl_primitive_attr_set_fpmath_mode_v2, attr,
                         a->dtype == OPSPEC_BF16  ? dnnl_fpmath_mode_bf16
                         : a->dtype == OPSPEC_F16 ? dnnl_fpmath_mode_f16
                                                  : dnnl_fpmath_mode_strict,
                         1);
    Desc src = onednn_open_desc(task, a), weights = onednn_desc(task, b), addend = NULL;
    b->any_layout = false; // one that it picked might hold sums of its own
    if (bias) {
        opspec_tensor row = onednn_widen(bias, 0, 2);
        addend = onednn_desc(task, &row);
        bias->any_layout = false;
    }
    Desc dst = onednn_open_desc(task, y);
    ONEDNN_STAGE(task, dnnl_matmul_primitive_desc_create, src, weights, addend, dst, attr);
    for (int slot = A; slot <= B; slot++) {
        onednn_bind(task, argument_of(slot), call->in[slot]);
        bind_scaling(task, DNNL_ARG_ATTR_SCALES, slot, call->in[SCALES + slot]);
        bind_scaling(task, DNNL_ARG_ATTR_ZERO_POINTS, slot, call->in[ZEROS + slot]);
    }
    if (bias)
        onednn_bind(task, DNNL_ARG_BIAS, bias);
    if (alpha != 1)
        onednn_bind_number(task, DNNL_ARG_ATTR_SCALES | DNNL_ARG_DST, (float)(1 / alpha));
    onednn_bind(task, DNNL_ARG_DST, y);
    onednn_bind_steps(task);
}
#endif
