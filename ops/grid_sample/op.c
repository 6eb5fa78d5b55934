#include <inttypes.h>

#include "operator/infer.h"
#include "operator/sampler.h"
#include "operator/window.h"
#include "ops/grid_sample/grid_sample.h"

static bool infer(Inference *call) {
    const Shape *x = &call->in[0]->shape, *grid = &call->in[1]->shape;
    Window window;
    if (!window_open(call, &window) || !infer_rank(call, call->in[1], x->rank))
        return false;
    if (grid->sizes[0] != x->sizes[0] || grid->sizes[grid->rank - 1] != window.rank)
        return infer_invalid(call, "grid", "grid must be [%" PRId64 ", ..., %d], not %s",
                             x->sizes[0], window.rank, shape_text(grid).text);
    if (window_inputs(&window) == 0)
        return infer_invalid(call, "x", "a spatial axis of x is empty");
    Shape shape = *x;
    for (int i = 0; i < window.rank; i++)
        shape.sizes[FIRST_SPATIAL_AXIS + i] = grid->sizes[1 + i];
    return infer_output(call, &shape);
}

static const PortDecl inputs[] = {
    {"x", "Images, [N, C] and 1 to 3 spatial axes", DTYPES_REAL},
    {"grid", "Positions from -1 to 1, the last axis first: [N, H, W, 2] for two axes",
     DTYPES_FLOAT},
    {0},
};

static const AttrDecl attrs[] = {
    {"mode", ATTR_TEXT, "How to interpolate", "linear", .choices = "linear nearest cubic"},
    {"padding_mode", ATTR_TEXT, "What lies outside the image", "zeros",
     .choices = "zeros border reflection"},
    {"align_corners", ATTR_FLAG, "-1 and 1 are the outer pixels' centres, not edges", "false"},
    {0},
};

static const Operator grid_sample = {
    .name = "grid_sample",
    .summary = "Samples images at the positions that a grid gives",
    .inputs = inputs,
    .outputs = (const PortDecl[]){{"y", "[N, C] and the grid's spatial axes", DTYPES_REAL}, {0}},
    .attrs = attrs,
    .example = "inputs:\n  x: {shape: [2, 5, 10, 12]}\n  grid: {shape: [2, 9, 11, 2]}\n",
    .infer = infer,
    .expose = grid_sample_expose,
    .scratch = sampler_scratch,
    .forward = grid_sample_reference,
    .backward = grid_sample_reference,
};

const Family grid_sample_family = {&grid_sample, 1};
