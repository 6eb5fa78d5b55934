// The weights: features times the unfolded image, summed over the batch.
#include "operator/split.h"
#include "ops/conv/pass.h"

// A block of channels has at least so many weights of each filter, and products in each band.
enum { FEWEST_WEIGHTS = 256, FEWEST_PRODUCTS = 1 << 21 };

typedef struct Blocks {
    const Pass *planned;
    const Tensor *image, *features;
    int64_t count; // in each group
} Blocks;

// What is gathered for one block.
typedef struct Gathered {
    Product product;
    Line *lines;    // one a filter
    int64_t *terms; // one a tap
    double *rows, *columns;
} Gathered;

static void gather(Pass *pass, const Blocks *blocks, int64_t group, Channels channels,
                   Gathered *to) {
    const Convolution *conv = &pass->conv;
    const Band *band = &pass->band;
    product_reshape(&to->product, conv->filters, channels.count * pass->taps);
    memset(to->lines, 0, (size_t)conv->filters * sizeof *to->lines);
    memset(to->terms, 0, (size_t)pass->taps * sizeof *to->terms);
    for (int64_t part = group; part < conv->batch * conv->groups; part += conv->groups) {
        for (int64_t first = 0; pass_band_at(pass, first); first += pass->width) {
            product_add(
                pass->reference, &to->product,
                pass_load_features(pass, blocks->features, part, to->rows),
                matrix_transposed(pass_unfold(pass, blocks->image, part, channels, to->columns)));
            for (int64_t filter = 0; filter < conv->filters; filter++)
                add_all(&to->lines[filter].factors, to->rows + filter * band->count, band->count);
            for (int64_t tap = 0; tap < pass->taps; tap++)
                to->terms[tap] += count_inside(band->sources + tap * band->count, band->count, 1);
        }
    }
}

static void put_weights(const Pass *pass, const Gathered *gathered, int64_t group,
                        Channels channels) {
    const Product *product = &gathered->product;
    for (int64_t filter = 0; filter < product->rows; filter++) {
        int64_t first =
            (group * product->rows + filter) * pass->depth + channels.first * pass->taps;
        for (int64_t i = 0; i < product->columns; i++) {
            Sum sum = product_sum(product, filter * product->columns + i);
            sum.count = gathered->terms[i % pass->taps];
            pass_put(pass, &gathered->lines[filter], first + i, sum);
        }
    }
}

// The items are the blocks of each group.
static void make_blocks(Reference *reference, Part items, const void *context) {
    const Blocks *blocks = context;
    Pass pass = pass_begin(blocks->planned, reference);
    const Convolution *conv = &pass.conv;
    int64_t depth = DIVIDE_UP(conv->channels, blocks->count) * pass.taps;
    Gathered gathered = {
        product_new(reference, conv->filters, depth, conv->batch * pass_band_count(&pass)),
        REFERENCE_SCRATCH(reference, Line, conv->filters),
        REFERENCE_SCRATCH(reference, int64_t, pass.taps),
        REFERENCE_SCRATCH(reference, double, (conv->filters * pass.width)),
        REFERENCE_SCRATCH(reference, double, (depth * pass.width))};
    for (int64_t item = items.first; item < items.end; item++) {
        int64_t group = item / blocks->count, block = item % blocks->count;
        int64_t first = block * conv->channels / blocks->count;
        Channels channels = {first, (block + 1) * conv->channels / blocks->count - first};
        gather(&pass, blocks, group, channels, &gathered);
        if (reference->has_expired)
            return;
        put_weights(&pass, &gathered, group, channels);
    }
}

void pass_make_weights(Pass *pass, const Tensor *image, const Tensor *features) {
    const Convolution *conv = &pass->conv;
    int64_t weights = MAX(FEWEST_WEIGHTS, DIVIDE_UP(FEWEST_PRODUCTS, conv->filters * pass->width));
    int64_t count = MAX(conv->channels / DIVIDE_UP(weights, pass->taps), 1);
    pass_allow_winograd(pass, image, conv->batch * pass->windows);
    reference_split(pass->reference, conv->groups * count,
                    product_cost(conv->filters, conv->batch * pass->windows, pass->depth / count),
                    make_blocks, &(Blocks){pass, image, features, count});
}
