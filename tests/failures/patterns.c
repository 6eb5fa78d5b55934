// An f32 identity and a matmul whose errors have the pattern that `options.pattern` names.
#include <opspec/kernel.h>

#include <stdlib.h>

static int has(const opspec_call *call, const char *pattern) {
    const opspec_attr *option = opspec_find(call->options, "pattern");
    return option && strcmp(option->text, pattern) == 0;
}

static float spoil(const opspec_call *call, const float *x, int64_t i, int64_t rows, int64_t n) {
    int64_t column = i % n, row = i / n % rows, plane = i / n / rows;
    int is_border = row == 0 || column == 0 || row == rows - 1 || column == n - 1;
    if ((has(call, "tail") && column >= n / 16 * 16) || (has(call, "border") && is_border) ||
        (has(call, "plane") && plane == 1) || (has(call, "scatter") && i * 2654435761 % 97 < 9) ||
        (has(call, "large") && x[i] > 3.5F))
        return 0.5F;
    if (has(call, "shift"))
        return column ? x[i - 1] : 0;
    if (has(call, "transpose"))
        return x[plane * rows * n + i % rows * n + i / rows % n];
    if (has(call, "scale"))
        return x[i] * 0.125F;
    return has(call, "offset") ? x[i] + 3 : x[i];
}

OPSPEC_KERNEL(identity, .dtypes = OPSPEC_F32, .takes = OPSPEC_STRIDED, .options = "pattern") {
    const opspec_tensor *x = call->in[0];
    int64_t n = x->shape[x->rank - 1], rows = x->rank > 1 ? x->shape[x->rank - 2] : 1;
    if (has(call, "crash") && n % 8 == 5)
        abort();
    for (int64_t i = 0; i < x->count; i++)
        if (!has(call, "unwritten") || i < x->count / 64 * 64)
            ((float *)call->out[0]->data)[i] = spoil(call, x->data, i, rows, n);
    return OPSPEC_OK;
}

static float to_tf32(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = (bits + 0x1000) & ~0x1fffU;
    memcpy(&value, &bits, sizeof bits);
    return value;
}

OPSPEC_KERNEL(matmul, .dtypes = OPSPEC_F32, .options = "pattern") {
    const float *a = call->in[0]->data, *b = call->in[1]->data;
    int64_t depth = call->in[1]->shape[0], n = call->in[1]->shape[1];
    int64_t terms = depth - has(call, "lost_term"), narrows = has(call, "tf32");
    for (int64_t i = 0; i < call->out[0]->count; i++) {
        float sum = 0;
        for (int64_t k = 0; k < terms; k++) {
            float left = a[i / n * depth + k], right = b[k * n + i % n];
            sum += narrows ? to_tf32(left) * to_tf32(right) : left * right;
        }
        ((float *)call->out[0]->data)[i] = sum;
    }
    return OPSPEC_OK;
}
