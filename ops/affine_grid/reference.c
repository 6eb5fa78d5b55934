#include "ops/affine_grid/affine_grid.h"

// The regular grid is rounded too, and near 0 its error is not relative.
#define BASE_ROUNDINGS 3

Affine affine_new(Reference *reference, int slot, const int64_t *sizes, bool aligns_corners) {
    Affine affine = {reference,
                     slot,
                     (int)reference->in[slot]->shape.sizes[1],
                     .points = 1,
                     .aligns_corners = aligns_corners,
                     .image = -1};
    for (int axis = 0; axis < affine.rank; axis++) {
        affine.lengths[axis] = sizes[affine.rank - 1 - axis];
        affine.points *= affine.lengths[axis];
    }
    return affine;
}

// What a row of theta is multiplied by: the point on a regular grid from -1 to 1, then 1. With
// corners aligned, the only point of an axis of length 1 is at its start.
static void base_of(const Affine *affine, int64_t point, double *base) {
    for (int axis = 0; axis < affine->rank; axis++) {
        int64_t length = affine->lengths[axis], twice = 2 * (point % length);
        base[axis] = affine->aligns_corners ? (double)twice / (double)MAX(length - 1, 1) - 1
                                            : (double)(twice + 1) / (double)length - 1;
        point /= length;
    }
    base[affine->rank] = 1;
}

static void load_theta(Affine *affine, int64_t image) {
    const Tensor *theta = affine->reference->in[affine->slot];
    int columns = affine->rank + 1;
    for (int axis = 0; affine->image != image && axis < affine->rank; axis++)
        dtype_load(theta->dtype, theta->data, (image * affine->rank + axis) * columns, columns,
                   affine->theta[axis]);
    affine->image = image;
}

void affine_place(void *context, int64_t image, int64_t point, Spot *spots) {
    Affine *affine = context;
    double base[SAMPLER_AXES + 1];
    load_theta(affine, image);
    base_of(affine, point, base);
    for (int axis = 0; axis < affine->rank; axis++) {
        spots[axis] = (Spot){0};
        for (int i = 0; i <= affine->rank; i++) {
            spots[axis].at += affine->theta[axis][i] * base[i];
            spots[axis].size += fabs(affine->theta[axis][i]);
        }
    }
}

// Adds all the terms of `part`, each times entry `column` of a point's base.
static void add_times_base(const Affine *affine, const Sum *part, const double *base, int column,
                           Sum *sum) {
    double unit = sampler_unit(&affine->reference->model);
    double error = column == affine->rank ? 0 : BASE_ROUNDINGS * unit;
    sum_merge(sum, part, base[column]);
    sum->below += error * part->magnitude;
    sum->above += error * part->magnitude;
    if (isinf(part->value) && fabs(base[column]) <= error)
        sum_set_unknown(sum);
}

void affine_collect(void *context, int64_t image, int64_t point, const Sum *gradients) {
    Affine *affine = context;
    int columns = affine->rank + 1;
    double base[SAMPLER_AXES + 1];
    base_of(affine, point, base);
    for (int axis = 0; axis < affine->rank; axis++)
        for (int i = 0; i < columns; i++)
            add_times_base(affine, &gradients[axis], base, i, &affine->dtheta[axis][i]);
    if (point + 1 < affine->points)
        return;
    for (int axis = 0; axis < affine->rank && affine->reference->out[affine->slot]; axis++)
        sums_emit(affine->reference, affine->slot, (image * affine->rank + axis) * columns, columns,
                  affine->dtheta[axis]);
    memset(affine->dtheta, 0, sizeof affine->dtheta);
}

static Affine affine_of(Reference *reference) {
    return affine_new(reference, 0, opspec_find(reference->attrs, "size")->ints + 2,
                      attrs_int(reference->attrs, "align_corners"));
}

static Sum single(double value) {
    Sum sum = {0};
    sum_add(&sum, value);
    return sum;
}

static void make_points(Reference *reference, Part points, const void *context) {
    (void)context;
    Affine affine = affine_of(reference);
    for (int64_t point = points.first;
         point < points.end && !reference_expired(reference, affine.rank); point++) {
        double base[SAMPLER_AXES + 1];
        load_theta(&affine, point / affine.points);
        base_of(&affine, point % affine.points, base);
        for (int axis = 0; axis < affine.rank; axis++) {
            Sum sum = {0};
            for (int i = 0; i <= affine.rank; i++) {
                Sum entry = single(affine.theta[axis][i]);
                add_times_base(&affine, &entry, base, i, &sum);
            }
            sums_emit(reference, 0, point * affine.rank + axis, 1, &sum);
        }
    }
}

void affine_grid_forward(Reference *reference) {
    int rank = affine_of(reference).rank;
    reference_split(reference, tensor_count(reference->out[0]) / rank, rank, make_points, NULL);
}

static void collect_images(Reference *reference, Part images, const void *context) {
    (void)context;
    const Tensor *dy = reference->dy[0];
    Affine affine = affine_of(reference);
    int64_t point = images.first * affine.points, end = images.end * affine.points;
    for (; point < end && !reference_expired(reference, affine.rank); point++) {
        Sum gradients[SAMPLER_AXES];
        for (int axis = 0; axis < affine.rank; axis++)
            gradients[axis] = single(tensor_get(dy, point * affine.rank + axis));
        affine_collect(&affine, point / affine.points, point % affine.points, gradients);
    }
}

void affine_grid_backward(Reference *reference) {
    int64_t total = tensor_count(reference->dy[0]), images = reference->dy[0]->shape.sizes[0];
    if (total == 0)
        reference_emit_zeros(reference, 0);
    else
        reference_split(reference, images, total / images, collect_images, NULL);
}
