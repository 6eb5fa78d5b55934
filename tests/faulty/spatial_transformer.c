#include <math.h>

#include "fault.h"

typedef struct Image {
    const float *pixels;
    int64_t height, width;
} Image;

static float pixel(Image image, float row, float column) {
    if (row < 0 || row >= (float)image.height || column < 0 || column >= (float)image.width)
        return 0;
    return image.pixels[(int64_t)row * image.width + (int64_t)column];
}

// `u` and `v` run from -1 to 1 between the centres of the corner pixels.
static float sample(const opspec_call *call, Image image, float u, float v) {
    float column = (u + 1) / 2 * (float)(image.width - 1);
    float row = (v + 1) / 2 * (float)(image.height - 1);
    float left = floorf(column), top = floorf(row);
    float across = column - left, down = row - top;
    float corner = fault(call, "neighbour-never-read") ? 0 : pixel(image, top + 1, left + 1);
    return (1 - down) *
               ((1 - across) * pixel(image, top, left) + across * pixel(image, top, left + 1)) +
           down * ((1 - across) * pixel(image, top + 1, left) + across * corner);
}

static float coordinate(int64_t index, int64_t length) {
    return 2 * (float)index / (float)(length - 1) - 1;
}

OPSPEC_KERNEL(spatial_transformer, .dtypes = OPSPEC_F32, .options = "fault") {
    const opspec_tensor *x = call->in[0], *y = call->out[0];
    if (y->shape[2] < 2 || y->shape[3] < 2)
        return opspec_unsupported(call, "outputs of 2 by 2 and more only");
    float *to = y->data;
    for (int64_t plane = 0; plane < x->shape[0] * x->shape[1]; plane++) {
        const float *theta = (const float *)call->in[1]->data + plane / x->shape[1] * 6;
        Image image = {(const float *)x->data + plane * x->strides[1], x->shape[2], x->shape[3]};
        for (int64_t row = 0; row < y->shape[2]; row++) {
            for (int64_t column = 0; column < y->shape[3]; column++) {
                float u = coordinate(column, y->shape[3]), v = coordinate(row, y->shape[2]);
                *to++ = sample(call, image, theta[0] * u + theta[1] * v + theta[2],
                               theta[3] * u + theta[4] * v + theta[5]);
            }
        }
    }
    return OPSPEC_OK;
}
