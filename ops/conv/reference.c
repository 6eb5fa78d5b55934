// Each of the image, the weights and the features is a matrix product of the other two, taken one
// group, one image and one band of windows at a time.
#include "operator/product.h"
#include "operator/split.h"
#include "operator/terms.h"
#include "ops/conv/conv.h"

enum { X, W, B };
enum { PADDING = -1, WIDEST_BAND = 200, BAND_ELEMENTS = 1 << 20, BLOCK_SUMS = 1 << 18 };
enum { LONGEST_STEP = 4 }; // between pixels that are read in one go, with those between them

// Winograd's F(4x4, 3x3) raises the root mean square of rounding errors 31 times, and its three
// transforms round about as often as this many more terms would. See docs/numerics.md.
#define WINOGRAD_GROWTH 64.0
#define WINOGRAD_TERMS 12.0

// A run of windows.
typedef struct Band {
    int64_t first, count;
    int64_t *sources; // for each tap, then each window: a place in the image's plane, or PADDING
} Band;

// The making of one output.
typedef struct Pass {
    Reference *reference;
    Convolution conv;
    int64_t taps, pixels, windows; // of a window, an image's plane and a feature's plane
    int64_t depth;                 // the weights of one filter
    int64_t width;                 // of a band, at most
    Band band;

    int output;
    const Tensor *source, *bias; // the former is the image or the features, whichever is given
    bool is_exact;

    // Winograd's error for each unit of the other factor's norm; 0 unless it is declared.
    double winograd;
} Pass;

static Pass pass_new(Reference *reference, bool is_transposed, int output) {
    Pass pass = {reference, .output = output};
    conv_read(&(Inference){reference->attrs, reference->in, B + 1}, is_transposed, &pass.conv);
    const Window *window = &pass.conv.window;
    pass.taps = window->axes[0].size * window->axes[1].size * window->axes[2].size;
    pass.pixels = window_inputs(window);
    pass.windows = window_outputs(window);
    pass.depth = pass.conv.channels * pass.taps;
    pass.width = MIN(MIN(pass.windows, WIDEST_BAND), BAND_ELEMENTS / pass.depth + 1);
    return pass;
}

// A copy that is ready to walk its bands.
static Pass pass_begin(const Pass *planned, Reference *reference) {
    Pass pass = *planned;
    pass.reference = reference;
    pass.band.sources = REFERENCE_SCRATCH(reference, int64_t, pass.taps * pass.width);
    return pass;
}

// Where a tap of a window lies along an axis, or PADDING.
static inline int64_t place_along(const WindowAxis *axis, int64_t window, int64_t tap) {
    int64_t place = window * axis->stride + tap * axis->dilation - axis->before;
    return place >= 0 && place < axis->in ? place : PADDING;
}

static void locate_tap(const Window *window, const int64_t *tap, const Band *band,
                       int64_t *sources) {
    const WindowAxis *axes = window->axes;
    for (int64_t done = 0, run; done < band->count; done += run) {
        int64_t row = (band->first + done) / axes[2].out,
                start = (band->first + done) % axes[2].out;
        int64_t z = place_along(&axes[0], row / axes[1].out, tap[0]);
        int64_t y = place_along(&axes[1], row % axes[1].out, tap[1]);
        run = MIN(band->count - done, axes[2].out - start);
        for (int64_t i = 0; i < run; i++) {
            int64_t x = place_along(&axes[2], start + i, tap[2]);
            sources[done + i] =
                x < 0 || y < 0 || z < 0 ? PADDING : (z * axes[1].in + y) * axes[2].in + x;
        }
    }
}

// Moves to the band that starts at window `first`. False past the last window or the deadline.
static bool band_at(Pass *pass, int64_t first) {
    Band *band = &pass->band;
    if (first >= pass->windows || reference_expired(pass->reference, pass->depth * pass->width))
        return false;
    band->first = first;
    band->count = MIN(pass->windows - first, pass->width);
    const WindowAxis *axes = pass->conv.window.axes;
    Shape kernel = {WINDOW_AXES, {axes[0].size, axes[1].size, axes[2].size}};
    int64_t tap[MAX_RANK] = {0};
    for (int64_t t = 0; t < pass->taps; t++, shape_next(&kernel, tap))
        locate_tap(&pass->conv.window, tap, band, band->sources + t * band->count);
    return true;
}

// How many of `count` sources, `step` apart, are not padding.
static int64_t count_inside(const int64_t *sources, int64_t count, int64_t step) {
    int64_t inside = 0;
    for (int64_t i = 0; i < count; i++)
        inside += sources[i * step] != PADDING;
    return inside;
}

// Part number `part` of a tensor that falls into matrices of this size.
static Matrix load_part(const Tensor *tensor, int64_t part, int64_t rows, int64_t columns,
                        double *values) {
    dtype_load(tensor->dtype, tensor->data, part * rows * columns, rows * columns, values);
    return matrix_dense(values, rows, columns);
}

// Windows side by side under which a tap is on padding, or on pixels `step` apart.
typedef struct Stroke {
    int64_t source, count, step;
} Stroke;

static Stroke stroke_at(const int64_t *sources, int64_t most, int64_t step) {
    Stroke stroke = {sources[0], 1, sources[0] == PADDING ? 0 : step};
    while (stroke.count < most && step <= LONGEST_STEP &&
           sources[stroke.count] == stroke.source + stroke.count * stroke.step)
        stroke.count++;
    return stroke;
}

static void load_stroke(const Tensor *image, int64_t plane, Stroke stroke, double *to) {
    if (stroke.source == PADDING) {
        memset(to, 0, (size_t)stroke.count * sizeof *to);
        return;
    }
    double all[WIDEST_BAND * LONGEST_STEP];
    dtype_load(image->dtype, image->data, plane + stroke.source,
               (stroke.count - 1) * stroke.step + 1, stroke.step == 1 ? to : all);
    for (int64_t i = 0; stroke.step > 1 && i < stroke.count; i++)
        to[i] = all[i * stroke.step];
}

// The band's windows over one group of one image, as columns.
static Matrix unfold(const Pass *pass, const Tensor *image, int64_t part, double *columns) {
    const int64_t channels = pass->conv.channels, size = pass->taps * pass->band.count;
    for (int64_t done = 0; done < size;) {
        Stroke stroke = stroke_at(pass->band.sources + done, MIN(size - done, WIDEST_BAND),
                                  pass->conv.window.axes[2].stride);
        for (int64_t channel = 0; channel < channels; channel++)
            load_stroke(image, (part * channels + channel) * pass->pixels, stroke,
                        columns + channel * size + done);
        done += stroke.count;
    }
    return matrix_dense(columns, pass->depth, pass->band.count);
}

// The band's columns of one group of one image's features.
static Matrix load_features(const Pass *pass, const Tensor *features, int64_t part,
                            double *values) {
    const Band *band = &pass->band;
    for (int64_t filter = 0; filter < pass->conv.filters; filter++)
        dtype_load(features->dtype, features->data,
                   (part * pass->conv.filters + filter) * pass->windows + band->first, band->count,
                   values + filter * band->count);
    return matrix_dense(values, pass->conv.filters, band->count);
}

static void add_all(Sum *sum, const double *values, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        sum_add(sum, values[i]);
}

// Winograd mixes a whole tile, so its error follows the largest value of `tiled`, not the terms'.
static void allow_winograd(Pass *pass, const Tensor *tiled, int64_t summed) {
    const Model *model = &pass->reference->model;
    if (model->declared.algorithm != ALGORITHM_WINOGRAD || pass->is_exact)
        return;
    double peak = 0, terms = (double)summed + WINOGRAD_TERMS;
    for (int64_t i = 0, count = tensor_count(tiled); i < count; i++) {
        double size = fabs(tensor_get(tiled, i));
        peak = is_finite(size) ? greater(peak, size) : INFINITY;
    }
    double adding = model->sum_unit * (pass->reference->is_random ? sqrt(terms) : terms);
    double stored = 2 * (model->declared.operands + model->declared.intermediates);
    pass->winograd = WINOGRAD_GROWTH * (adding + stored) * peak;
}

// What all results of one output channel, or of one filter, have in common.
typedef struct Line {
    Sum factors; // those that are not taken from a window: weights, or features for their gradient
    double bias;
} Line;

static Line line_new(const Pass *pass, int64_t channel) {
    return (Line){.bias = pass->bias ? tensor_get(pass->bias, channel) : 0};
}

static inline void put(const Pass *pass, const Line *line, int64_t scalar, Sum sum) {
    const Sum *factors = &line->factors;
    // A kernel may multiply the padding's zeros, or skip them.
    bool is_unknown = !is_finite(factors->value) && sum.count < factors->count;
    if (pass->winograd != 0) {
        double norm = pass->reference->is_random ? sqrt(factors->squares) : factors->magnitude;
        sum.below = sum.above = pass->winograd * norm;
        is_unknown = !is_finite(factors->value + sum.below);
    }
    if (is_unknown)
        sum_set_unknown(&sum);
    if (pass->bias)
        sum_add(&sum, line->bias);
    product_put(pass->reference, pass->output, scalar, &sum, pass->is_exact);
}

// Does what put() would for a run, if that adds nothing but the bias.
static void put_plain_run(const Pass *pass, const Line *line, Product *product, int64_t index,
                          SumRun run, int64_t scalar) {
    double size = finite_magnitude(line->bias);
    for (int64_t i = index; pass->bias && i < index + run.length; i++) {
        product->value[i] += line->bias;
        product->magnitude[i] += size;
        product->squares[i] += size * size;
    }
    run.count += pass->bias != NULL;
    product_emit(pass->reference, run, pass->output, scalar);
}

static void put_features(const Pass *pass, Product *product, const Line *lines, int64_t part) {
    const Band *band = &pass->band;
    int64_t terms[WIDEST_BAND], alike[WIDEST_BAND]; // the windows from each on with as many terms
    for (int64_t i = band->count - 1; i >= 0; i--) {
        terms[i] = pass->conv.channels * count_inside(band->sources + i, pass->taps, band->count);
        alike[i] = i + 1 < band->count && terms[i] == terms[i + 1] ? alike[i + 1] + 1 : 1;
    }
    for (int64_t filter = 0; filter < product->rows; filter++) {
        const Line *line = &lines[filter];
        bool is_plain = !pass->is_exact && pass->winograd == 0 && is_finite(line->factors.value);
        int64_t first = (part * product->rows + filter) * pass->windows + band->first;
        for (int64_t i = 0; i < band->count; i += is_plain ? alike[i] : 1) {
            int64_t index = filter * band->count + i;
            product->count = terms[i];
            if (is_plain)
                put_plain_run(pass, line, product, index, product_run(product, index, alike[i]),
                              first + i);
            else
                put(pass, line, first + i, product_sum(product, index));
        }
    }
}

static int64_t band_count(const Pass *pass) {
    return (pass->windows + pass->width - 1) / pass->width;
}

// The items are the bands of each image of each group.
static void make_bands(Reference *reference, Part items, const void *context) {
    Pass pass = pass_begin(context, reference);
    const Convolution *conv = &pass.conv;
    double *weights = REFERENCE_SCRATCH(reference, double, conv->filters *pass.depth);
    double *columns = REFERENCE_SCRATCH(reference, double, pass.depth *pass.width);
    Line *lines = REFERENCE_SCRATCH(reference, Line, conv->filters);
    Product product = product_new(reference, conv->filters, pass.width);
    product.pieces = 1;
    int64_t bands = band_count(&pass), held = -1;
    for (int64_t item = items.first; item < items.end && band_at(&pass, item % bands * pass.width);
         item++) {
        int64_t group = item / bands / conv->batch;
        int64_t part = item / bands % conv->batch * conv->groups + group;
        if (held != group)
            load_part(reference->in[W], group, conv->filters, pass.depth, weights);
        for (int64_t filter = 0; held != group && filter < conv->filters; filter++) {
            lines[filter] = line_new(&pass, group * conv->filters + filter);
            add_all(&lines[filter].factors, weights + filter * pass.depth, pass.depth);
        }
        held = group;
        product_reshape(&product, conv->filters, pass.band.count);
        product_add(reference, &product, matrix_dense(weights, conv->filters, pass.depth),
                    unfold(&pass, pass.source, part, columns));
        put_features(&pass, &product, lines, part);
    }
}

static void make_features(Pass *pass, const Tensor *image) {
    const Convolution *conv = &pass->conv;
    pass->source = image;
    allow_winograd(pass, image, conv->channels);
    reference_split(pass->reference, conv->groups * conv->batch * band_count(pass),
                    product_cost(conv->filters, pass->depth, pass->width), make_bands, pass);
}

// The reverse of unfold(): adds each element of the product to the pixel under its tap.
static void fold(const Pass *pass, const Product *product, Sum *planes) {
    const int64_t size = pass->taps * pass->band.count, *sources = pass->band.sources;
    for (int64_t channel = 0; channel < product->rows / pass->taps; channel++) {
        for (int64_t i = 0; i < size; i++) {
            if (sources[i] == PADDING)
                continue;
            Sum *sum = &planes[channel * pass->pixels + sources[i]];
            sum->value += product->value[channel * size + i];
            sum->magnitude += product->magnitude[channel * size + i];
            sum->squares += product->squares[channel * size + i];
            sum->count += product->count;
        }
    }
}

// Hands over one channel's plane of one group of one image, and clears it.
static void put_plane(const Pass *pass, const double *weights, int64_t part, int64_t channel,
                      Sum *plane) {
    const Convolution *conv = &pass->conv;
    Line line = line_new(pass, part % conv->groups * conv->channels + channel);
    for (int64_t filter = 0; filter < conv->filters; filter++)
        add_all(&line.factors, weights + filter * pass->depth + channel * pass->taps, pass->taps);
    for (int64_t i = 0; i < pass->pixels; i++) {
        put(pass, &line, (part * conv->channels + channel) * pass->pixels + i, plane[i]);
        plane[i] = (Sum){0};
    }
}

// The items are the groups of each image.
static void make_planes(Reference *reference, Part items, const void *context) {
    Pass own = pass_begin(context, reference), *pass = &own;
    const Convolution *conv = &pass->conv;
    int64_t block = MIN(conv->channels, BLOCK_SUMS / pass->pixels + 1); // channels at a time
    double *weights = REFERENCE_SCRATCH(reference, double, conv->filters * pass->depth);
    double *columns = REFERENCE_SCRATCH(reference, double, conv->filters * pass->width);
    Sum *planes = ARENA_NEW(reference->arena, Sum, block * pass->pixels);
    Product product = product_new(reference, block * pass->taps, pass->width);
    product.pieces = pass->taps;
    for (int64_t part = items.first; part < items.end && !reference->has_expired; part++) {
        Matrix left = matrix_transposed(
            load_part(reference->in[W], part % conv->groups, conv->filters, pass->depth, weights));
        for (int64_t channel = 0; channel < conv->channels; channel += block) {
            int64_t count = MIN(conv->channels - channel, block);
            Matrix rows = matrix_rows(left, channel * pass->taps, count * pass->taps);
            for (int64_t first = 0; band_at(pass, first); first += pass->width) {
                product_reshape(&product, rows.rows, pass->band.count);
                product_add(reference, &product, rows,
                            load_features(pass, pass->source, part, columns));
                fold(pass, &product, planes);
            }
            for (int64_t i = 0; i < count && !reference_expired(reference, pass->pixels); i++)
                put_plane(pass, weights, part, channel + i, planes + i * pass->pixels);
        }
    }
}

static void make_image(Pass *pass, const Tensor *features) {
    const Convolution *conv = &pass->conv;
    pass->source = features;
    allow_winograd(pass, features, conv->filters);
    reference_split(pass->reference, conv->batch * conv->groups,
                    product_cost(pass->depth, conv->filters, pass->windows), make_planes, pass);
}

// Hands over one group's weights, and clears what was gathered for them.
static void put_weights(const Pass *pass, const Product *product, int64_t group, Line *lines,
                        int64_t *terms) {
    int64_t size = product->rows * pass->depth;
    for (int64_t i = 0; i < size; i++) {
        Sum sum = product_sum(product, i);
        sum.count = terms[i % pass->taps];
        put(pass, &lines[i / pass->depth], group * size + i, sum);
    }
    memset(lines, 0, (size_t)product->rows * sizeof *lines);
    memset(terms, 0, (size_t)pass->taps * sizeof *terms);
}

static void make_weights(const Pass *planned, const Tensor *image, const Tensor *features) {
    Reference *reference = planned->reference;
    Pass own = pass_begin(planned, reference), *pass = &own;
    const Convolution *conv = &pass->conv;
    const Band *band = &pass->band;
    double *columns = REFERENCE_SCRATCH(reference, double, pass->depth * pass->width);
    double *rows = REFERENCE_SCRATCH(reference, double, conv->filters * pass->width);
    Line *lines = ARENA_NEW(reference->arena, Line, conv->filters);
    int64_t *terms = ARENA_NEW(reference->arena, int64_t, pass->taps);
    Product product = product_new(reference, conv->filters, pass->depth);
    product.pieces = conv->batch * band_count(pass);
    allow_winograd(pass, image, conv->batch * pass->windows);
    for (int64_t group = 0; group < conv->groups && !reference->has_expired; group++) {
        product_clear(&product, conv->filters);
        for (int64_t part = group; part < conv->batch * conv->groups; part += conv->groups) {
            for (int64_t first = 0; band_at(pass, first); first += pass->width) {
                product_add(reference, &product, load_features(pass, features, part, rows),
                            matrix_transposed(unfold(pass, image, part, columns)));
                for (int64_t filter = 0; filter < conv->filters; filter++)
                    add_all(&lines[filter].factors, rows + filter * band->count, band->count);
                for (int64_t tap = 0; tap < pass->taps; tap++)
                    terms[tap] += count_inside(band->sources + tap * band->count, band->count, 1);
            }
        }
        put_weights(pass, &product, group, lines, terms);
    }
}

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
    for (int64_t first = 0; band_at(&pass, first); first += pass.width)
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
    (is_transposed ? make_image : make_features)(&pass, x);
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
            (is_transposed ? make_features : make_image)(&pass, dy);
        else
            make_weights(&pass, is_transposed ? dy : x, is_transposed ? x : dy);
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
