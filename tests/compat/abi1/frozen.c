// A plug-in as it was written for ABI version 1. It reads every struct of that header.
#include <opspec/kernel.h>

#include <stdlib.h>

static int start(opspec_startup *startup) {
    snprintf(startup->isa, sizeof startup->isa, "frozen-isa");
    return OPSPEC_OK;
}

#ifdef ON_DEVICE
static void *allocate(size_t bytes) {
    return aligned_alloc(64, (bytes / 64 + 1) * 64);
}

static void copy(void *to, const void *from, size_t bytes) {
    memcpy(to, from, bytes);
}

static int synchronise(char *message) {
    message[0] = '\0';
    return OPSPEC_OK;
}

static const opspec_device device = {
    OPSPEC_ABI,     sizeof device,    .allocate = allocate,      .deallocate = free,
    .upload = copy, .download = copy, .synchronise = synchronise};
OPSPEC_MODULE(.version = "1.0", .start = start, .device = &device);
#else
OPSPEC_MODULE(.version = "1.0", .start = start);
#endif

static float *at(const opspec_tensor *matrix, int64_t row, int64_t column) {
    return (float *)matrix->data + opspec_offset(matrix, (int64_t[OPSPEC_MAX_RANK]){row, column});
}

static int prepare(opspec_call *call) {
    opspec_tensor *y = call->out[0];
    if (call->invalid)
        return opspec_invalid(call, "frozen: %s", call->invalid);
    if (y->any_layout) {
        y->strides[0] = 1;
        y->strides[1] = y->shape[0];
    }
    call->state = malloc(1);
    return OPSPEC_OK;
}

static void release(opspec_call *call) {
    free(call->state);
}

OPSPEC_KERNEL(leaky_relu, .dtypes = OPSPEC_F32, .options = "label",
              .takes = OPSPEC_STRIDED | OPSPEC_BLOCKED | OPSPEC_WRITE_ADD | OPSPEC_POST,
              .prepare = prepare, .release = release) {
    const opspec_tensor *x = call->in[0], *y = call->out[0];
    const opspec_attr *label = opspec_find(call->options, "label");
    float alpha = (float)opspec_real(call, "alpha");
    snprintf(call->kernel_name, sizeof call->kernel_name, "%s %g", label ? label->text : "plain",
             call->precision.operands);
    for (int64_t row = 0; row < x->shape[0]; row++) {
        for (int64_t column = 0; column < x->shape[1]; column++) {
            float value = *at(x, row, column), *result = at(y, row, column);
            value *= value < 0 ? alpha : 1;
            for (const opspec_step *step = call->post; step; step = step->next)
                value += *at(step->b, row, column);
            *result = y->write_add ? *result + value : value;
        }
    }
    return OPSPEC_OK;
}

OPSPEC_KERNEL(sum_backward, .dtypes = OPSPEC_F64) {
    for (int i = 0; i < call->out_count; i++)
        memcpy(call->out[i]->data, call->dy[0]->data, (size_t)call->dy[0]->count * sizeof(double));
    return OPSPEC_OK;
}

OPSPEC_KERNEL(sparse_matmul, .dtypes = OPSPEC_F32) {
    const opspec_sparse *a = call->in[0]->sparse;
    const opspec_tensor *b = call->in[1], *y = call->out[0];
    if (a->format != OPSPEC_COO || opspec_int(call, "adjoint_a") || opspec_int(call, "adjoint_b"))
        return opspec_unsupported(call, "plain COO only");
    const int32_t *rows = a->rows->data, *columns = a->columns->data;
    const float *values = a->values->data;
    memset(y->data, 0, (size_t)y->count * sizeof(float));
    for (int64_t entry = 0; entry < a->values->count; entry++)
        for (int64_t i = 0; i < y->shape[1]; i++)
            *at(y, rows[entry], i) += values[entry] * *at(b, columns[entry], i);
    return OPSPEC_OK;
}

OPSPEC_KERNEL(softmax, .prepare = prepare, .release = release) {
    return opspec_unsupported(call, "it only refuses invalid cases");
}
