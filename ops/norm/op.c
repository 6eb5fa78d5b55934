#include <inttypes.h>

#include "operator/infer.h"
#include "ops/norm/norm.h"

static bool infer_layer(Inference *call) {
    const Tensor *x = call->in[NORM_X];
    int axis;
    if (!infer_axis(call, "axis", attrs_int(call->attrs, "axis"), x->shape.rank, &axis) ||
        !infer_float_type(call, "stash_type"))
        return false;
    for (int slot = NORM_SCALE; slot < call->in_count; slot++)
        if (!infer_broadcasts_to(call, call->in[slot], &x->shape))
            return false;
    const Attr *stash = opspec_find(call->attrs, "stash_type");
    Dtype usual = x->dtype == OPSPEC_F64 ? OPSPEC_F64 : OPSPEC_F32;
    for (int slot = 1; slot < call->out_count; slot++) {
        call->out[slot].dtype = stash ? dtype_parse(stash->text) : usual;
        call->out[slot].shape = x->shape;
        for (int i = axis; i < x->shape.rank; i++)
            call->out[slot].shape.sizes[i] = 1;
    }
    return infer_output(call, &x->shape);
}

static bool infer_channels(Inference *call, int lowest_rank) {
    const Shape *shape = &call->in[NORM_X]->shape;
    if (shape->rank < lowest_rank)
        return infer_invalid(call, "x", "x must have %d or more axes, but its shape is %s",
                             lowest_rank, shape_text(shape).text);
    Shape channels = {1, {shape->rank > 1 ? shape->sizes[1] : 1}};
    for (int slot = NORM_SCALE; slot < call->in_count; slot++) {
        const Tensor *input = call->in[slot];
        if (input && !shape_equal(&input->shape, &channels))
            return infer_invalid(
                call, input->name, "%s must have the shape %s, one value a channel, not %s",
                input->name, shape_text(&channels).text, shape_text(&input->shape).text);
    }
    return infer_output(call, shape);
}

static bool infer_group(Inference *call) {
    if (!infer_channels(call, 2) || !infer_float_type(call, "stash_type"))
        return false;
    int64_t groups = attrs_int(call->attrs, "num_groups");
    int64_t channels = call->in[NORM_X]->shape.sizes[1];
    if (groups < 1 || channels % groups != 0)
        return infer_invalid(call, "num_groups",
                             "%" PRId64 " channels do not fall into %" PRId64 " groups", channels,
                             groups);
    return true;
}

static bool infer_instance(Inference *call) {
    return infer_channels(call, 3);
}

static bool infer_batch(Inference *call) {
    for (int slot = 1; slot < call->out_count; slot++) {
        call->out[slot].dtype = call->in[NORM_MEAN + slot - 1]->dtype;
        call->out[slot].shape = call->in[NORM_MEAN + slot - 1]->shape;
    }
    return infer_channels(call, 1);
}

#define LAYER_X "x", "The data", DTYPES_REAL
#define LAYER_SCALE "scale", "It broadcasts to x", DTYPES_FLOAT
#define CHANNEL_X "x", "[N, C, ...]", DTYPES_REAL
#define CHANNEL_SCALE "scale", "[C]", DTYPES_FLOAT
#define CHANNEL_BIAS "bias", "[C]", DTYPES_FLOAT, .optional = true
#define Y "y", "With the shape of x", DTYPES_REAL
#define EPSILON "epsilon", ATTR_REAL, "Added to the variance, under the root", "1e-5"
#define STASH_TYPE "stash_type", ATTR_DTYPE, "The statistics' type; f32 if absent, or f64 for f64"
#define REFERENCE                                                                                  \
    .expose = norm_expose, .row_kinds = norm_row_kinds, .further_runs = norm_runs,                 \
    .scratch = norm_scratch, .forward = norm_forward, .backward = norm_backward

static const PortDecl channel_inputs[] = {{CHANNEL_X}, {CHANNEL_SCALE}, {CHANNEL_BIAS}, {0}};
static const PortDecl only_y[] = {{Y}, {0}};

static const PortDecl layer_inputs[] = {
    {LAYER_X},
    {LAYER_SCALE},
    {"bias", "It broadcasts to x", DTYPES_FLOAT, .optional = true},
    {0},
};

static const PortDecl layer_outputs[] = {
    {Y},
    {"mean", "Shaped as x, with 1 from axis on", DTYPES_FLOAT, OPSPEC_F32, .optional = true},
    {"inv_std_dev", "1 / sqrt(variance + epsilon), likewise", DTYPES_FLOAT, OPSPEC_F32,
     .optional = true},
    {0},
};

static const AttrDecl layer_attrs[] = {
    {"axis", ATTR_INT, "The first of the axes that are normalised together", "-1"},
    {EPSILON},
    {STASH_TYPE},
    {0},
};

static const AttrDecl group_attrs[] = {
    {"num_groups", ATTR_INT, "It divides the channels", .required = true},
    {EPSILON},
    {STASH_TYPE},
    {0},
};

static const PortDecl batch_inputs[] = {
    {CHANNEL_X},
    {CHANNEL_SCALE},
    {CHANNEL_BIAS},
    {"mean", "[C], the running mean", DTYPES_FLOAT, .no_gradient = true},
    {"var", "[C], the running variance", DTYPES_FLOAT, .no_gradient = true},
    {0},
};

static const PortDecl batch_outputs[] = {
    {Y},
    {"running_mean", "mean after this batch", DTYPES_FLOAT, .optional = true},
    {"running_var", "var after this batch, whose variance is divided by n, not n - 1", DTYPES_FLOAT,
     .optional = true},
    {0},
};

static const AttrDecl batch_attrs[] = {
    {EPSILON},
    {"momentum", ATTR_REAL, "The share that the old running statistics keep", "0.9"},
    {"training_mode", ATTR_FLAG, "Use the batch's own statistics, not mean and var", "false"},
    {0},
};

static const Operator operators[] = {
    {
        .name = "layer_norm",
        .summary = "Normalises to mean 0 and variance 1 over the last axes, then scales and shifts",
        .inputs = layer_inputs,
        .outputs = layer_outputs,
        .attrs = layer_attrs,
        .example = "inputs:\n  x: {shape: [8, 131]}\n  scale: {shape: [131]}\n"
                   "  bias: {shape: [131]}\n",
        .infer = infer_layer,
        REFERENCE,
    },
    {
        .name = "rms_norm",
        .summary = "Divides by the root mean square over the last axes, then scales",
        .inputs = (const PortDecl[]){{LAYER_X}, {LAYER_SCALE}, {0}},
        .outputs = only_y,
        .attrs = layer_attrs,
        .example = "inputs:\n  x: {shape: [8, 131]}\n  scale: {shape: [131]}\n",
        .infer = infer_layer,
        REFERENCE,
    },
    {
        .name = "group_norm",
        .summary = "Normalises each group of channels of each sample, then scales and shifts",
        .inputs = channel_inputs,
        .outputs = only_y,
        .attrs = group_attrs,
        .example = "inputs:\n  x: {shape: [2, 12, 5, 7]}\n  scale: {shape: [12]}\n"
                   "  bias: {shape: [12]}\nattrs: {num_groups: 4}\n",
        .infer = infer_group,
        REFERENCE,
    },
    {
        .name = "instance_norm",
        .summary = "Normalises each channel of each sample, then scales and shifts",
        .inputs = channel_inputs,
        .outputs = only_y,
        .attrs = (const AttrDecl[]){{EPSILON}, {0}},
        .example = "inputs:\n  x: {shape: [2, 9, 5, 7]}\n  scale: {shape: [9]}\n"
                   "  bias: {shape: [9]}\n",
        .infer = infer_instance,
        REFERENCE,
    },
    {
        .name = "batch_norm",
        .summary = "Normalises each channel over the whole batch, then scales and shifts",
        .inputs = batch_inputs,
        .outputs = batch_outputs,
        .attrs = batch_attrs,
        .example = "inputs:\n  x: {shape: [2, 9, 5, 7]}\n  scale: {shape: [9]}\n"
                   "  bias: {shape: [9]}\n  mean: {shape: [9]}\n  var: {shape: [9]}\n",
        .infer = infer_batch,
        REFERENCE,
    },
};

const Family norm_family = {operators, LENGTH(operators)};
