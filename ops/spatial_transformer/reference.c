#include "ops/affine_grid/affine_grid.h"
#include "ops/spatial_transformer/spatial_transformer.h"

static void sample_images(Reference *reference, Part images, const void *context) {
    (void)context;
    Affine affine = affine_new(reference, 1, opspec_find(reference->attrs, "size")->ints, true);
    sampler_run(reference, images,
                &(SamplerRule){INTERPOLATE_LINEAR, OUTSIDE_ZEROS, true, affine_place,
                               affine_collect, &affine});
}

void spatial_transformer_reference(Reference *reference) {
    sampler_split(reference, sample_images);
}
