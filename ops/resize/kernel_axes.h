// What the attributes of `resize` mean for each axis, as the kernels under test read them. The
// reference has its own reading. Valid as C and as C++.
#pragma once

#include <math.h>
#include <stdbool.h>

#include <opspec/kernel.h>

typedef struct ScaledAxis {
    int64_t in, out;
    double grown, given; // the scale is grown / given: two whole numbers if it comes from `sizes`
    double start, end;   // the region of interest
} ScaledAxis;

// One output index is (1 - upper_weight) * x[lower] + upper_weight * x[lower + 1].
typedef struct ResizeTap {
    int64_t lower;
    double upper_weight; // if 0, x[lower + 1] is not read
    bool outside;        // of the region of interest: the output is `extrapolation_value`
} ResizeTap;

static inline bool resize_attr_is(const opspec_call *call, const char *name, const char *text) {
    const opspec_attr *attr = opspec_find(call->attrs, name);
    return attr && strcmp(attr->text, text) == 0;
}

// The axis that item `item` of `sizes` or `scales` speaks of.
static inline int64_t resize_listed_axis(const opspec_call *call, int64_t item) {
    const opspec_attr *axes = opspec_find(call->attrs, "axes");
    int64_t axis = axes ? axes->ints[item] : item;
    return axis < 0 ? axis + call->in[0]->rank : axis;
}

static inline void resize_keep_aspect_ratio(const opspec_call *call, int64_t count,
                                            ScaledAxis *axes) {
    bool smallest = resize_attr_is(call, "keep_aspect_ratio_policy", "not_larger");
    if (!smallest && !resize_attr_is(call, "keep_aspect_ratio_policy", "not_smaller"))
        return;
    ScaledAxis best = {0};
    for (int64_t item = 0; item < count; item++) {
        const ScaledAxis *axis = &axes[resize_listed_axis(call, item)];
        if (item == 0 || (axis->grown * best.given < best.grown * axis->given) == smallest)
            best = *axis;
    }
    for (int64_t item = 0; item < count; item++) {
        axes[resize_listed_axis(call, item)].grown = best.grown;
        axes[resize_listed_axis(call, item)].given = best.given;
    }
}

// Fills in every axis of a valid case.
static inline void resize_read_axes(const opspec_call *call, ScaledAxis *axes) {
    const opspec_tensor *x = call->in[0], *y = call->backward ? call->dy[0] : call->out[0];
    for (int i = 0; i < x->rank; i++) {
        ScaledAxis unchanged = {x->shape[i], y->shape[i], 1, 1, 0, 1};
        axes[i] = unchanged;
    }
    const opspec_attr *sizes = opspec_find(call->attrs, "sizes");
    const opspec_attr *targets = sizes ? sizes : opspec_find(call->attrs, "scales");
    const opspec_attr *roi = opspec_find(call->attrs, "roi");
    for (int64_t item = 0; item < targets->count; item++) {
        ScaledAxis *axis = &axes[resize_listed_axis(call, item)];
        axis->grown = targets->reals[item];
        axis->given = sizes ? (double)axis->in : 1;
        if (roi && roi->count == 2 * targets->count) {
            axis->start = roi->reals[item];
            axis->end = roi->reals[targets->count + item];
        }
    }
    if (sizes)
        resize_keep_aspect_ratio(call, sizes->count, axes);
}

// The output's length before it is made whole.
static inline double resize_length(const ScaledAxis *axis) {
    return (double)axis->in * axis->grown / axis->given;
}

// Each formula divides once, and with `sizes` what it divides is exact. So a position on a pixel
// or half way between two comes out exactly there, and no other position does.
static inline double resize_position(const ScaledAxis *axis, const char *mapping, double index) {
    double length = resize_length(axis), last = (double)(axis->in - 1);
    if (strcmp(mapping, "asymmetric") == 0)
        return index * axis->given / axis->grown;
    if (strcmp(mapping, "align_corners") == 0)
        return axis->out == 1 ? 0 : index * last / (length - 1);
    if (strcmp(mapping, "tf_crop_and_resize") == 0) {
        double span = axis->end - axis->start;
        return axis->start * last +
               (axis->out == 1 ? span * last / 2 : index * span * last / (length - 1));
    }
    if (strcmp(mapping, "pytorch_half_pixel") == 0 && axis->out == 1)
        return 0;
    double position = (index + 0.5) * axis->given / axis->grown - 0.5;
    if (strcmp(mapping, "half_pixel_symmetric") == 0)
        position += (double)axis->in / 2 * (1 - (double)axis->out / length);
    return position;
}

static inline bool resize_rounds_up(const char *nearest_mode, double fraction) {
    if (strcmp(nearest_mode, "round_prefer_floor") == 0)
        return fraction > 0.5;
    if (strcmp(nearest_mode, "round_prefer_ceil") == 0)
        return fraction >= 0.5;
    return strcmp(nearest_mode, "ceil") == 0 && fraction > 0;
}

// Fills in a tap for each output index, for the modes `nearest` and `linear`.
static inline void resize_find_taps(opspec_call *call, const ScaledAxis *axis, ResizeTap *taps) {
    const char *mapping = opspec_text(call, "coordinate_transformation_mode");
    const char *nearest_mode = opspec_text(call, "nearest_mode");
    bool is_nearest = resize_attr_is(call, "mode", "nearest");
    bool crops = strcmp(mapping, "tf_crop_and_resize") == 0;
    for (int64_t index = 0; index < axis->out; index++) {
        double position = resize_position(axis, mapping, (double)index);
        double clamped = fmin(fmax(position, 0), (double)(axis->in - 1));
        ResizeTap tap = {(int64_t)clamped, clamped - floor(clamped), crops && clamped != position};
        if (is_nearest) {
            tap.lower += resize_rounds_up(nearest_mode, tap.upper_weight);
            tap.upper_weight = 0;
        }
        taps[index] = tap;
    }
}

// Whether the case needs more than the two taps of `nearest` and `linear`.
static inline bool resize_needs_wider_filter(const opspec_call *call) {
    const opspec_attr *antialias = opspec_find(call->attrs, "antialias");
    return !resize_attr_is(call, "mode", "nearest") &&
           (!resize_attr_is(call, "mode", "linear") || (antialias && antialias->ints[0]));
}
