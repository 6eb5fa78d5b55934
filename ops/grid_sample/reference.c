#include "operator/sampler.h"
#include "ops/grid_sample/grid_sample.h"

typedef struct Grid {
    Reference *reference;
    int64_t samples, rank;
} Grid;

static void place(void *context, int64_t image, int64_t sample, Spot *spots) {
    const Grid *grid = context;
    for (int64_t axis = 0; axis < grid->rank; axis++) {
        double at = tensor_get(grid->reference->in[GRID],
                               (image * grid->samples + sample) * grid->rank + axis);
        spots[axis] = (Spot){at, fabs(at)};
    }
}

static void collect(void *context, int64_t image, int64_t sample, const Sum *gradients) {
    const Grid *grid = context;
    if (grid->reference->out[GRID])
        sums_emit(grid->reference, GRID, (image * grid->samples + sample) * grid->rank, grid->rank,
                  gradients);
}

static void sample_images(Reference *reference, Part images, const void *context) {
    (void)context;
    const Shape *shape = &reference->in[GRID]->shape;
    Grid grid = {reference, shape_product(shape, 1, shape->rank - 1),
                 shape->sizes[shape->rank - 1]};
    SamplerRule rule = {INTERPOLATE_LINEAR,
                        OUTSIDE_ZEROS,
                        attrs_int(reference->attrs, "align_corners"),
                        place,
                        collect,
                        &grid};
    if (!attrs_text_is(reference->attrs, "mode", "linear"))
        rule.interpolation = attrs_text_is(reference->attrs, "mode", "cubic") ? INTERPOLATE_CUBIC
                                                                              : INTERPOLATE_NEAREST;
    if (!attrs_text_is(reference->attrs, "padding_mode", "zeros"))
        rule.outside = attrs_text_is(reference->attrs, "padding_mode", "border")
                           ? OUTSIDE_BORDER
                           : OUTSIDE_REFLECTION;
    sampler_run(reference, images, &rule);
}

void grid_sample_reference(Reference *reference) {
    sampler_split(reference, sample_images);
}
