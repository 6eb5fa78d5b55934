// The image: weights times features, folded back onto the pixels.
#include "operator/split.h"
#include "ops/conv/pass.h"

enum { BLOCK_SUMS = 1 << 18 }; // pixels that are gathered at a time

// The reverse of pass_unfold(): adds each element of the product to the pixel under its tap.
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
    Line line = pass_line(pass, part % conv->groups * conv->channels + channel);
    for (int64_t filter = 0; filter < conv->filters; filter++)
        add_all(&line.factors, weights + filter * pass->depth + channel * pass->taps, pass->taps);
    for (int64_t i = 0; i < pass->pixels; i++) {
        pass_put(pass, &line, (part * conv->channels + channel) * pass->pixels + i, plane[i]);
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
    Product product = product_new(reference, block * pass->taps, pass->width, pass->taps);
    for (int64_t part = items.first; part < items.end && !reference->has_expired; part++) {
        Matrix left = matrix_transposed(
            load_part(reference->in[W], part % conv->groups, conv->filters, pass->depth, weights));
        for (int64_t channel = 0; channel < conv->channels; channel += block) {
            int64_t count = MIN(conv->channels - channel, block);
            Matrix rows = matrix_rows(left, channel * pass->taps, count * pass->taps);
            for (int64_t first = 0; pass_band_at(pass, first); first += pass->width) {
                product_reshape(&product, rows.rows, pass->band.count);
                product_add(reference, &product, rows,
                            pass_load_features(pass, pass->source, part, columns));
                fold(pass, &product, planes);
            }
            for (int64_t i = 0; i < count && !reference_expired(reference, pass->pixels); i++)
                put_plane(pass, weights, part, channel + i, planes + i * pass->pixels);
        }
    }
}

void pass_make_image(Pass *pass, const Tensor *features) {
    const Convolution *conv = &pass->conv;
    pass->source = features;
    pass_allow_winograd(pass, features, conv->filters);
    reference_split(pass->reference, conv->batch * conv->groups,
                    product_cost(pass->depth, conv->filters, pass->windows), make_planes, pass);
}
