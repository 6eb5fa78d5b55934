#include "operator/gradient.h"

Bands bands_of(const Broadcast *broadcast) {
    enum { SHORTEST_RUN = 256 };
    int64_t total = 1, step = 1, period = 1; // the last two are of the outermost axis that is read
    for (int axis = 0; axis < broadcast->rank; axis++) {
        if (broadcast->strides[axis]) {
            step = total;
            period = total * broadcast->sizes[axis];
        }
        total *= broadcast->sizes[axis];
    }
    if (total == 0)
        return (Bands){0};
    int64_t width = MIN(ROUND_UP(SHORTEST_RUN, step), period);
    return (Bands){DIVIDE_UP(period, width), total / period * width, width, period, total};
}

bool bands_next(const Bands *bands, Part some, Part *run) {
    int64_t start = some.first * bands->width;
    int64_t length = MIN(some.end * bands->width, bands->period) - start;
    run->first = run->end ? run->end + bands->period - length : start;
    run->end = length == bands->period ? bands->total : run->first + length;
    return run->first < bands->total;
}

Gradient gradient_begin(Reference *reference, int slot) {
    const Tensor *input = reference->in[slot], *dy = reference->dy[0];
    Gradient gradient = {slot, broadcast_to(input, &dy->shape)};
    if (tensor_count(input) != tensor_count(dy))
        gradient.sums = ARENA_NEW(reference->arena, Sum, tensor_scalars(input));
    return gradient;
}

typedef struct Banded {
    Bands bands;
    SplitWork *work;
    const void *context;
} Banded;

static void run_bands(Reference *reference, Part some, const void *context) {
    const Banded *banded = context;
    for (Part run = {0}; !reference->has_expired && bands_next(&banded->bands, some, &run);)
        banded->work(reference, run, banded->context);
}

void gradient_split(Reference *reference, const Gradient *gradient, SplitWork *work,
                    const void *context) {
    Banded banded = {bands_of(&gradient->input), work, context};
    reference_split(reference, banded.bands.count, banded.bands.size, run_bands, &banded);
}

void gradient_add(Reference *reference, const Gradient *gradient, Tile terms) {
    if (!gradient->sums) {
        terms.output = gradient->slot;
        reference_emit(reference, terms);
        return;
    }
    for (int64_t i = 0; i < terms.count;) {
        Stretch stretch = broadcast_stretch(&gradient->input, terms.first + i, terms.count - i);
        for (int64_t j = 0; j < stretch.count; j++, i++) {
            Estimate term = terms.below ? (Estimate){terms.value[i], terms.below[i], terms.above[i]}
                                        : exactly(terms.value[i]);
            sum_add_estimate(&gradient->sums[stretch.source + j * stretch.step], term);
        }
    }
}

static void emit_sums(Reference *reference, Part scalars, const void *context) {
    const Gradient *gradient = context;
    sums_emit(reference, gradient->slot, scalars.first, scalars.end - scalars.first,
              gradient->sums + scalars.first);
}

void gradient_end(Reference *reference, const Gradient *gradient) {
    if (gradient->sums)
        reference_split(reference, tensor_scalars(gradient->input.tensor), 1, emit_sums, gradient);
}
