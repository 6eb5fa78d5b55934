// The features: weights times the unfolded image.
#include "operator/split.h"
#include "ops/conv/pass.h"

// Does what pass_put() would for a run, if that adds nothing but the bias.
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
                pass_put(pass, line, first + i, product_sum(product, index));
        }
    }
}

// The items are the bands of each image of each group.
static void make_bands(Reference *reference, Part items, const void *context) {
    Pass pass = pass_begin(context, reference);
    const Convolution *conv = &pass.conv;
    double *weights = REFERENCE_SCRATCH(reference, double, (conv->filters * pass.depth));
    double *columns = REFERENCE_SCRATCH(reference, double, (pass.depth * pass.width));
    Line *lines = REFERENCE_SCRATCH(reference, Line, conv->filters);
    Product product = product_new(reference, conv->filters, pass.width, 1);
    int64_t bands = pass_band_count(&pass), held = -1;
    for (int64_t item = items.first;
         item < items.end && pass_band_at(&pass, item % bands * pass.width); item++) {
        int64_t group = item / bands / conv->batch;
        int64_t part = item / bands % conv->batch * conv->groups + group;
        if (held != group)
            load_part(reference->in[W], group, conv->filters, pass.depth, weights);
        for (int64_t filter = 0; held != group && filter < conv->filters; filter++) {
            lines[filter] = pass_line(&pass, group * conv->filters + filter);
            add_all(&lines[filter].factors, weights + filter * pass.depth, pass.depth);
        }
        held = group;
        product_reshape(&product, conv->filters, pass.band.count);
        product_add(reference, &product, matrix_dense(weights, conv->filters, pass.depth),
                    pass_unfold(&pass, pass.source, part, (Channels){0, conv->channels}, columns));
        put_features(&pass, &product, lines, part);
    }
}

void pass_make_features(Pass *pass, const Tensor *image) {
    const Convolution *conv = &pass->conv;
    pass->source = image;
    pass_allow_winograd(pass, image, conv->channels);
    reference_split(pass->reference, conv->groups * conv->batch * pass_band_count(pass),
                    product_cost(conv->filters, pass->depth, pass->width), make_bands, pass);
}
