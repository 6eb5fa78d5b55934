// Element-wise algorithms, and the attributes that fuse them into a primitive.
#include "ops/backends/onednn/task.h"

static const struct {
    const char *op;
    Eltwise eltwise;
} eltwise_algorithms[] = {
    {"identity", {dnnl_eltwise_linear, .alpha = 1}},
    {"relu", {dnnl_eltwise_relu}},
};

static const struct {
    const char *op;
    dnnl_alg_kind_t algorithm;
} binary_algorithms[] = {
    {"add", dnnl_binary_add},
};

Eltwise onednn_eltwise(Task *task, const char *op) {
    for (size_t i = 0; i < LENGTH(eltwise_algorithms); i++)
        if (strcmp(eltwise_algorithms[i].op, op) == 0)
            return eltwise_algorithms[i].eltwise;
    onednn_require(task, false, "oneDNN has no %s", op);
    return (Eltwise){0};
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

static void append_step(Task *task, dnnl_post_ops_t post_ops, const opspec_step *step, int rank) {
    if (strcmp(step->op, "accumulate") == 0) {
        append_sum(task, post_ops, opspec_find(step->attrs, "scale")->reals[0]);
    } else if (step->b) {
        dnnl_alg_kind_t algorithm = onednn_binary(task, step->op);
        opspec_tensor b = onednn_widen(step->b, 0, rank);
        Desc desc = onednn_desc(task, &b);
        (void)ONEDNN_TRY(task, dnnl_post_ops_append_binary, post_ops, algorithm, desc);
    } else {
        Eltwise eltwise = onednn_eltwise(task, step->op);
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
        if (step->b)
            onednn_bind(task, DNNL_ARG_ATTR_MULTIPLE_POST_OP(index) | DNNL_ARG_SRC_1, step->b);
}
