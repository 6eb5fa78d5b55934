// Fault: `pads` is read as top, bottom, left, right, so the bottom's padding is used on the left.
#include "common.h"

typedef struct {
    int64_t stride, dilation, before;
} Axis;

static int64_t item(const opspec_call *call, const char *name, int index, int64_t absent) {
    const opspec_attr *attr = opspec_find(call->attrs, name);
    return attr && index < attr->count ? attr->ints[index] : absent;
}

// `plane` is the first of the planes of x that the filter reads.
static double window(const opspec_tensor *x, const opspec_tensor *w, const Axis axes[2],
                     int64_t plane, int64_t filter, int64_t row, int64_t column) {
    const float *pixels = x->data, *taps = w->data;
    int64_t height = x->shape[2], width = x->shape[3], tap = filter * count_after(w, 0);
    double sum = 0;
    for (int64_t c = plane; c < plane + w->shape[1]; c++) {
        for (int64_t p = 0; p < w->shape[2]; p++) {
            int64_t i = row * axes[0].stride + p * axes[0].dilation - axes[0].before;
            for (int64_t q = 0; q < w->shape[3]; q++, tap++) {
                int64_t j = column * axes[1].stride + q * axes[1].dilation - axes[1].before;
                if (i >= 0 && i < height && j >= 0 && j < width)
                    sum += (double)pixels[(c * height + i) * width + j] * taps[tap];
            }
        }
    }
    return sum;
}

OPSPEC_KERNEL(conv, .dtypes = OPSPEC_F32) {
    if (call->invalid)
        return opspec_invalid(call, "%s", call->invalid);
    const opspec_tensor *x = call->in[0], *w = call->in[1], *y = call->out[0];
    if (x->rank != 4 || strcmp(opspec_text(call, "auto_pad"), "NOTSET") != 0)
        return opspec_unsupported(call, "only two spatial axes, with written pads");
    const float *bias = call->in_count > 2 && call->in[2] ? call->in[2]->data : NULL;
    Axis axes[2];
    for (int i = 0; i < 2; i++)
        axes[i] = (Axis){item(call, "strides", i, 1), item(call, "dilations", i, 1),
                         item(call, "pads", faulty() ? 2 * i : i, 0)};
    int64_t filters = y->shape[1], height = y->shape[2], width = y->shape[3];
    int64_t per_group = filters / opspec_int(call, "group");
    for (int64_t i = 0; i < y->count; i++) {
        int64_t filter = i / width / height % filters, sample = i / width / height / filters;
        int64_t plane = sample * x->shape[1] + filter / per_group * w->shape[1];
        double sum = window(x, w, axes, plane, filter, i / width % height, i % width);
        ((float *)y->data)[i] = (float)(bias ? sum + bias[filter] : sum);
    }
    return OPSPEC_OK;
}
