#include "operator/terms.h"
#include "ops/conv/pass.h"

static void make_bias_gradient(Reference *reference) {
    const Tensor *dy = reference->dy[0];
    int64_t channels = dy->shape.sizes[1];
    int64_t size = shape_product(&dy->shape, FIRST_SPATIAL_AXIS, dy->shape.rank);
    double *plane = REFERENCE_SCRATCH(reference, double, size);
    for (int64_t channel = 0; channel < channels; channel++) {
        Sum sum = {0};
        for (int64_t n = 0; n < dy->shape.sizes[0] && !reference_expired(reference, size); n++)
            add_all(&sum, load_part(dy, n * channels + channel, 1, size, plane).data, size);
        sums_emit(reference, B, channel, 1, &sum);
    }
}

static bool has_products(const Reference *reference) {
    return tensor_count(reference->in[X]) > 0 && tensor_count(reference->in[W]) > 0;
}

// The terms of one tap of one window, for every group, filter and channel.
static void list_tap(Terms *terms, const Pass *pass, bool is_transposed, int64_t tap,
                     int64_t window, int64_t source) {
    const Convolution *conv = &pass->conv;
    for (int64_t filter = 0; filter < conv->groups * conv->filters; filter++) {
        for (int64_t i = 0; i < conv->channels; i++) {
            int64_t pixel = (filter / conv->filters * conv->channels + i) * pass->pixels + source;
            int64_t feature = filter * pass->windows + window;
            terms_add_product(terms, is_transposed ? pixel : feature,
                              is_transposed ? feature : pixel,
                              filter * pass->depth + i * pass->taps + tap);
        }
    }
}

static void list_terms(Terms *terms, Reference *reference, int64_t image) {
    (void)image;
    bool is_transposed = reference->problem->op->forward == conv_transpose_forward;
    const Shape *y = &reference->out[0]->shape;
    int64_t size = shape_product(y, FIRST_SPATIAL_AXIS, y->rank);
    for (int64_t i = 0; reference->in[B] && i < y->sizes[1] * size; i++)
        terms_add(terms, i, 1, B, i / size);
    if (!has_products(reference))
        return;
    Pass planned = pass_new(reference, is_transposed, 0), pass = pass_begin(&planned, reference);
    const Band *band = &pass.band;
    for (int64_t first = 0; pass_band_at(&pass, first); first += pass.width)
        for (int64_t i = 0; i < pass.taps * band->count; i++)
            if (band->sources[i] != PADDING)
                list_tap(terms, &pass, is_transposed, i / band->count, first + i % band->count,
                         band->sources[i]);
}

static void forward(Reference *reference, bool is_transposed) {
    const Tensor *x = reference->in[X], *bias = reference->in[B];
    bool is_exact = product_is_exact(x, reference->in[W], bias);
    Dtype type = is_exact ? OPSPEC_I32 : reference_integer_type(reference);
    if ((type && !is_exact) || !has_products(reference)) { // f64 cannot hold wider products
        terms_run(
            reference,
            &(TermsRule){list_terms, x->shape.sizes[0], {false, true, true}, .integer_type = type});
        return;
    }
    Pass pass = pass_new(reference, is_transposed, 0);
    pass.bias = bias;
    pass.is_exact = is_exact;
    (is_transposed ? pass_make_image : pass_make_features)(&pass, x);
}

static void backward(Reference *reference, bool is_transposed) {
    const Tensor *x = reference->in[X], *dy = reference->dy[0];
    if (tensor_count(dy) == 0) {
        reference_emit_all_zeros(reference);
        return;
    }
    for (int slot = X; slot <= W; slot++) {
        if (!reference->out[slot])
            continue;
        if (!has_products(reference)) {
            reference_emit_zeros(reference, slot);
            continue;
        }
        Pass pass = pass_new(reference, is_transposed, slot);
        if (slot == X)
            (is_transposed ? pass_make_features : pass_make_image)(&pass, dy);
        else
            pass_make_weights(&pass, is_transposed ? dy : x, is_transposed ? x : dy);
    }
    if (reference->in[B] && reference->out[B])
        make_bias_gradient(reference);
}

void conv_forward(Reference *reference) {
    forward(reference, false);
}

void conv_backward(Reference *reference) {
    backward(reference, false);
}

void conv_transpose_forward(Reference *reference) {
    forward(reference, true);
}

void conv_transpose_backward(Reference *reference) {
    backward(reference, true);
}
