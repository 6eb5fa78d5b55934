#include "ops/affine_grid/affine_grid.h"
#include "ops/spatial_transformer/spatial_transformer.h"

void spatial_transformer_reference(Reference *reference) {
    Affine affine = affine_new(reference, 1, opspec_find(reference->attrs, "size")->ints, true);
    sampler_run(reference, &(SamplerRule){INTERPOLATE_LINEAR, OUTSIDE_ZEROS, true, affine_place,
                                          affine_collect, &affine});
}
