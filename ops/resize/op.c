#include <inttypes.h>
#include <math.h>

#include "operator/infer.h"
#include "ops/resize/resize.h"

// The axes that `sizes`, `scales` and `roi` speak of.
typedef struct Named {
    ResizeAxis *all;
    int axes[MAX_RANK];
    int count;
} Named;

static bool check_count(Inference *call, const Attr *attr, const Named *named, int per_axis) {
    if (attr->count == (int64_t)named->count * per_axis)
        return true;
    return infer_invalid(call, attr->name, "%s must have %s for each of %d axes, but has %" PRId64,
                         attr->name, per_axis == 1 ? "one value" : "two values", named->count,
                         attr->count);
}

static bool set_length(Inference *call, const char *culprit, ResizeAxis *axis, double length) {
    if (length > (double)MAX_ELEMENTS)
        return infer_invalid(call, culprit, "the output would be over 2^48 elements");
    axis->out = (int64_t)length;
    return true;
}

static bool read_scales(Inference *call, const Attr *scales, const Named *named) {
    for (int i = 0; i < named->count; i++) {
        ResizeAxis *axis = &named->all[named->axes[i]];
        double scale = scales->reals[i];
        if (!(scale > 0) || isinf(scale))
            return infer_invalid(call, "scales", "a scale must be positive and finite, not %g",
                                 scale);
        axis->numerator = scale;
        if (!set_length(call, "scales", axis, floor((double)axis->in * scale)))
            return false;
    }
    return true;
}

// Gives every named axis the smallest, or else the largest, of their scales.
static bool keep_aspect_ratio(Inference *call, const Named *named, bool smallest) {
    ResizeAxis chosen = {0};
    for (int i = 0; i < named->count; i++) {
        const ResizeAxis *axis = &named->all[named->axes[i]];
        bool is_smaller =
            axis->numerator * chosen.denominator < chosen.numerator * axis->denominator;
        if (axis->in > 0 && (chosen.in == 0 || is_smaller == smallest))
            chosen = *axis;
    }
    for (int i = 0; i < named->count && chosen.in > 0; i++) {
        ResizeAxis *axis = &named->all[named->axes[i]];
        axis->numerator = chosen.numerator;
        axis->denominator = chosen.denominator;
        double length = (double)axis->in * axis->numerator / axis->denominator;
        if (!set_length(call, "sizes", axis, floor(length + 0.5)))
            return false;
    }
    return true;
}

static bool read_sizes(Inference *call, const Attr *sizes, const Named *named) {
    for (int i = 0; i < named->count; i++) {
        ResizeAxis *axis = &named->all[named->axes[i]];
        int64_t size = sizes->ints[i];
        if (size < 0)
            return infer_invalid(call, "sizes", "the size %" PRId64 " is negative", size);
        if (size > 0 && axis->in == 0)
            return infer_invalid(call, "sizes", "axis %d is empty, so it cannot grow to %" PRId64,
                                 named->axes[i], size);
        if (!set_length(call, "sizes", axis, (double)size))
            return false;
        if (axis->in > 0) {
            axis->numerator = (double)size;
            axis->denominator = (double)axis->in;
        }
    }
    return attrs_text_is(call->attrs, "keep_aspect_ratio_policy", "stretch") ||
           keep_aspect_ratio(call, named,
                             attrs_text_is(call->attrs, "keep_aspect_ratio_policy", "not_larger"));
}

static bool read_roi(Inference *call, const Named *named) {
    const Attr *roi = opspec_find(call->attrs, "roi");
    if (!roi)
        return infer_invalid(call, "coordinate_transformation_mode",
                             "tf_crop_and_resize needs roi");
    if (!check_count(call, roi, named, 2))
        return false;
    for (int i = 0; i < named->count; i++) {
        ResizeAxis *axis = &named->all[named->axes[i]];
        axis->start = roi->reals[i];
        axis->end = roi->reals[named->count + i];
        if (!isfinite(axis->start) || !isfinite(axis->end))
            return infer_invalid(call, "roi", "roi must be finite");
    }
    return true;
}

bool resize_axes(Inference *call, ResizeAxis *axes) {
    const Shape *x = &call->in[0]->shape;
    for (int i = 0; i < x->rank; i++)
        axes[i] = (ResizeAxis){x->sizes[i], x->sizes[i], 1, 1, 0, 1};

    const Attr *sizes = opspec_find(call->attrs, "sizes");
    const Attr *scales = opspec_find(call->attrs, "scales");
    if (sizes && scales)
        return infer_invalid(call, "scales", "sizes and scales cannot both be given");
    if (!sizes && !scales)
        return infer_invalid(call, NULL, "either sizes or scales must be given");

    Named named = {.all = axes};
    if (!infer_axes(call, "axes", x->rank, named.axes, &named.count) ||
        !check_count(call, sizes ? sizes : scales, &named, 1) ||
        !(sizes ? read_sizes(call, sizes, &named) : read_scales(call, scales, &named)))
        return false;
    return !attrs_text_is(call->attrs, "coordinate_transformation_mode", "tf_crop_and_resize") ||
           read_roi(call, &named);
}

static bool infer(Inference *call) {
    ResizeAxis axes[MAX_RANK];
    if (!resize_axes(call, axes))
        return false;
    Shape shape = call->in[0]->shape;
    for (int i = 0; i < shape.rank; i++)
        shape.sizes[i] = axes[i].out;
    if (attrs_int(call->attrs, "antialias") && attrs_text_is(call->attrs, "mode", "nearest"))
        return infer_invalid(call, "antialias", "antialias needs the mode linear or cubic");
    if (attrs_text_is(call->attrs, "mode", "cubic") &&
        !isfinite(attrs_real(call->attrs, "cubic_coeff_a")))
        return infer_invalid(call, "cubic_coeff_a", "cubic_coeff_a must be finite");
    return infer_output(call, &shape);
}

static const AttrDecl attrs[] = {
    {"mode", ATTR_TEXT, "How to interpolate", "nearest", .choices = "nearest linear cubic"},
    {"sizes", ATTR_INTS, "The output's size along each of the axes; or give scales"},
    {"scales", ATTR_REALS, "The factor for each of the axes; the size is floor(in * scale)"},
    {"axes", ATTR_INTS, "The axes that sizes, scales and roi speak of; all if absent"},
    {"roi", ATTR_REALS, "For tf_crop_and_resize: each axis's start, then each one's end, 0 to 1"},
    {"coordinate_transformation_mode", ATTR_TEXT, "How an output index maps to an input position",
     "half_pixel",
     .choices = "half_pixel half_pixel_symmetric pytorch_half_pixel align_corners asymmetric "
                "tf_crop_and_resize"},
    {"nearest_mode", ATTR_TEXT, "How nearest rounds a position", "round_prefer_floor",
     .choices = "round_prefer_floor round_prefer_ceil floor ceil"},
    {"keep_aspect_ratio_policy", ATTR_TEXT, "Whether sizes is exact, or a limit for one scale",
     "stretch", .choices = "stretch not_larger not_smaller"},
    {"extrapolation_value", ATTR_REAL, "What tf_crop_and_resize gives outside the input", "0"},
    {"exclude_outside", ATTR_FLAG, "Drop taps outside the input and rescale the rest", "false"},
    {"cubic_coeff_a", ATTR_REAL, "The coefficient of the cubic filter", "-0.75"},
    {"antialias", ATTR_FLAG, "Stretch the filter when scaling down", "false"},
    {0},
};

static const Operator resize = {
    .name = "resize",
    .summary = "Resamples a tensor to another size along any of its axes",
    .inputs = (const PortDecl[]){{"x", "The tensor to resample", DTYPES_REAL}, {0}},
    .outputs = (const PortDecl[]){{"y", "The resampled tensor", DTYPES_REAL}, {0}},
    .attrs = attrs,
    .example = "inputs:\n  x: {shape: [2, 17, 5, 7]}\n"
               "attrs: {mode: linear, sizes: [2, 17, 10, 12]}\n",
    .infer = infer,
    .scratch = resize_scratch,
    .forward = resize_reference,
    .backward = resize_reference,
};

const Family resize_family = {&resize, 1};
