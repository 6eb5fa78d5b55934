// Element-wise algorithms, and the attributes that fuse them into a primitive.
#include "ops/backends/onednn/task.h"

#include <math.h>

// `alpha` and `beta` are the library's. An attribute that is named replaces them, if it is there.
static const struct {
    const char *op;
    Eltwise eltwise;
    const char *alpha, *beta;
} eltwise_algorithms[] = {
    {"abs", {dnnl_eltwise_abs}},
    {"clip", {dnnl_eltwise_clip_v2, -INFINITY, INFINITY}, "min", "max"},
    {"elu", {dnnl_eltwise_elu}, "alpha"},
    {"exp", {dnnl_eltwise_exp}},
    {"gelu", {dnnl_eltwise_gelu_erf}},
    {"hard_sigmoid", {dnnl_eltwise_hardsigmoid}, "alpha", "beta"},
    {"hard_swish", {dnnl_eltwise_hardswish, 1.F / 6, 0.5F}},
    {"identity", {dnnl_eltwise_linear, .alpha = 1}},
    {"leaky_relu", {dnnl_eltwise_relu}, "alpha"},
    {"log", {dnnl_eltwise_log}},
    {"mish", {dnnl_eltwise_mish}},
    {"neg", {dnnl_eltwise_linear, .alpha = -1}},
    {"reciprocal", {dnnl_eltwise_pow, .alpha = 1, .beta = -1}},
    {"relu", {dnnl_eltwise_relu}},
    {"round", {dnnl_eltwise_round}},
    {"sigmoid", {dnnl_eltwise_logistic}},
    {"softplus", {dnnl_eltwise_soft_relu, .alpha = 1}},
    {"sqrt", {dnnl_eltwise_sqrt}},
    {"swish", {dnnl_eltwise_swish}, "alpha"},
    {"tanh", {dnnl_eltwise_tanh}},
};

static const struct {
    const char *op;
    dnnl_alg_kind_t algorithm;
} binary_algorithms[] = {
    {"add", dnnl_binary_add},    {"div", dnnl_binary_div}, {"equal", dnnl_binary_eq},
    {"greater", dnnl_binary_gt}, {"less", dnnl_binary_lt}, {"max", dnnl_binary_max},
    {"min", dnnl_binary_min},    {"mul", dnnl_binary_mul}, {"sub", dnnl_binary_sub},
};

static float parameter(const opspec_attr *attrs, const char *name, float otherwise) {
    const opspec_attr *attr = name ? opspec_find(attrs, name) : NULL;
    return attr ? (float)attr->reals[0] : otherwise;
}

Eltwise onednn_eltwise(Task *task, const char *op, const opspec_attr *attrs) {
    Eltwise eltwise = {dnnl_alg_kind_undef};
    for (size_t i = 0; i < LENGTH(eltwise_algorithms); i++) {
        if (strcmp(eltwise_algorithms[i].op, op) != 0)
            continue;
        eltwise = eltwise_algorithms[i].eltwise;
        eltwise.alpha = parameter(attrs, eltwise_algorithms[i].alpha, eltwise.alpha);
        eltwise.beta = parameter(attrs, eltwise_algorithms[i].beta, eltwise.beta);
    }
    const opspec_attr *approximate = opspec_find(attrs, "approximate");
    if (approximate && strcmp(approximate->text, "tanh") == 0)
        eltwise.algorithm = dnnl_eltwise_gelu_tanh;
    onednn_require(task, eltwise.algorithm != dnnl_alg_kind_undef, "oneDNN has no %s", op);
    onednn_require(task, eltwise.algorithm != dnnl_eltwise_clip_v2 || eltwise.alpha <= eltwise.beta,
                   "oneDNN has no limits that cross");
    return eltwise;
}

dnnl_alg_kind_t onednn_binary(Task *task, const char *op) {
    for (size_t i = 0; i < LENGTH(binary_algorithms); i++)
        if (strcmp(binary_algorithms[i].op, op) == 0)
            return binary_algorithms[i].algorithm;
    onednn_require(task, false, "oneDNN has no %s", op);
    return dnnl_alg_kind_undef;
}

static void append_sum(Task *task, dnnl_post_ops_t post_ops, double scale) {
    (void)ONEDNN_TRY(task, dnnl_post_ops_append_sum, post_ops, (float)scale, 0,
                     dnnl_data_type_undef);
}

// The step takes no descriptor of its slopes, only the axes along which they differ.
static void append_prelu(Task *task, dnnl_post_ops_t post_ops, const opspec_tensor *b, int rank) {
    opspec_tensor slope = onednn_widen(b, 0, rank);
    int mask = 0;
    bool is_vector = slope.dtype == OPSPEC_F32 && !slope.block_count;
    for (int axis = 0; axis < rank; axis++) {
        if (slope.shape[axis] == 1)
            continue;
        is_vector &= !mask && slope.strides[axis] == 1;
        mask |= 1 << axis;
    }
    onednn_require(task, is_vector, "the slopes of a fused prelu must be a dense f32 vector");
    (void)ONEDNN_TRY(task, dnnl_post_ops_append_prelu, post_ops, mask);
}

static void append_step(Task *task, dnnl_post_ops_t post_ops, const opspec_step *step, int rank) {
    if (strcmp(step->op, "accumulate") == 0) {
        append_sum(task, post_ops, opspec_find(step->attrs, "scale")->reals[0]);
    } else if (strcmp(step->op, "prelu") == 0) {
        append_prelu(task, post_ops, step->b, rank);
    } else if (step->b) {
        dnnl_alg_kind_t algorithm = onednn_binary(task, step->op);
        opspec_tensor b = onednn_widen(step->b, 0, rank);
        Desc desc = onednn_desc(task, &b);
        (void)ONEDNN_TRY(task, dnnl_post_ops_append_binary, post_ops, algorithm, desc);
    } else {
        Eltwise eltwise = onednn_eltwise(task, step->op, step->attrs);
        (void)ONEDNN_TRY(task, dnnl_post_ops_append_eltwise, post_ops, eltwise.algorithm,
                         eltwise.alpha, eltwise.beta);
    }
}

static void set_post_ops(Task *task, dnnl_primitive_attr_t attr, const opspec_tensor *output,
                         int rank) {
    dnnl_post_ops_t post_ops = NULL;
    if (!ONEDNN_TRY(task, dnnl_post_ops_create, &post_ops))
        return;
    for (const opspec_step *step = task->call->post; step; step = step->next)
        append_step(task, post_ops, step, rank);
    if (output->write_add)
        append_sum(task, post_ops, 1);
    (void)ONEDNN_TRY(task, dnnl_primitive_attr_set_post_ops, attr, post_ops);
    dnnl_post_ops_destroy(post_ops);
}

dnnl_primitive_attr_t onednn_attr(Task *task, const opspec_tensor *output, int rank) {
    dnnl_primitive_attr_t attr = NULL;
    if (!ONEDNN_TRY(task, dnnl_primitive_attr_create, &attr))
        return NULL;
    *ARENA_PUSH(&task->arena, task->attrs, task->attr_count) = attr;

    // The environment can change the default, and let f32 operands be narrowed.
    (void)ONEDNN_TRY(task, dnnl_primitive_attr_set_fpmath_mode, attr, dnnl_fpmath_mode_strict);
#if ONEDNN_AT_LEAST(4)
    const opspec_attr *deterministic = opspec_find(task->call->options, "deterministic");
    if (deterministic && deterministic->ints && deterministic->ints[0])
        (void)ONEDNN_TRY(task, dnnl_primitive_attr_set_deterministic, attr, 1);
#endif
    if (output && (task->call->post || output->write_add))
        set_post_ops(task, attr, output, rank);
    return attr;
}

void onednn_bind_steps(Task *task) {
    int index = 0;
    for (const opspec_step *step = task->call->post; step; step = step->next, index++)
        if (strcmp(step->op, "prelu") == 0)
            onednn_bind_as(task, DNNL_ARG_ATTR_MULTIPLE_POST_OP(index) | DNNL_ARG_WEIGHTS, step->b,
                           onednn_desc(task, step->b));
        else if (step->b)
            onednn_bind(task, DNNL_ARG_ATTR_MULTIPLE_POST_OP(index) | DNNL_ARG_SRC_1, step->b);
}
