// The weights: features times the unfolded image, summed over the batch.
#include "ops/conv/pass.h"

// Hands over one group's weights, and clears what was gathered for them.
static void put_weights(const Pass *pass, const Product *product, int64_t group, Line *lines,
                        int64_t *terms) {
    int64_t size = product->rows * pass->depth;
    for (int64_t i = 0; i < size; i++) {
        Sum sum = product_sum(product, i);
        sum.count = terms[i % pass->taps];
        pass_put(pass, &lines[i / pass->depth], group * size + i, sum);
    }
    memset(lines, 0, (size_t)product->rows * sizeof *lines);
    memset(terms, 0, (size_t)pass->taps * sizeof *terms);
}

void pass_make_weights(const Pass *planned, const Tensor *image, const Tensor *features) {
    Reference *reference = planned->reference;
    Pass own = pass_begin(planned, reference), *pass = &own;
    const Convolution *conv = &pass->conv;
    const Band *band = &pass->band;
    double *columns = REFERENCE_SCRATCH(reference, double, pass->depth * pass->width);
    double *rows = REFERENCE_SCRATCH(reference, double, conv->filters * pass->width);
    Line *lines = ARENA_NEW(reference->arena, Line, conv->filters);
    int64_t *terms = ARENA_NEW(reference->arena, int64_t, pass->taps);
    Product product =
        product_new(reference, conv->filters, pass->depth, conv->batch * pass_band_count(pass));
    pass_allow_winograd(pass, image, conv->batch * pass->windows);
    for (int64_t group = 0; group < conv->groups && !reference->has_expired; group++) {
        product_clear(&product, conv->filters);
        for (int64_t part = group; part < conv->batch * conv->groups; part += conv->groups) {
            for (int64_t first = 0; pass_band_at(pass, first); first += pass->width) {
                product_add(reference, &product, pass_load_features(pass, features, part, rows),
                            matrix_transposed(pass_unfold(pass, image, part, columns)));
                for (int64_t filter = 0; filter < conv->filters; filter++)
                    add_all(&lines[filter].factors, rows + filter * band->count, band->count);
                for (int64_t tap = 0; tap < pass->taps; tap++)
                    terms[tap] += count_inside(band->sources + tap * band->count, band->count, 1);
            }
        }
        put_weights(pass, &product, group, lines, terms);
    }
}
