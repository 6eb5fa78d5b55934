#include "operator/sampler.h"

#include "operator/cubic.h"
#include "operator/stencil.h"

enum { X, Y, Z, CHUNK = 64 };

// The relative roundings of a weight and of its product, for all axes together.
#define WEIGHT_ROUNDINGS 8

typedef struct Sample {
    Place place;
    bool is_sure;
    Stencil along[SAMPLER_AXES];
} Sample;

// One image of the batch.
typedef struct Image {
    const SamplerRule *rule;
    const Model *model;
    int rank;
    int64_t number, channels, lengths[SAMPLER_AXES], pixels, samples;
    double *values;
    double unit;
    double roundings; // of a result, relative to its terms
} Image;

static Image image_new(Reference *reference, const SamplerRule *rule, const Shape *y) {
    const Shape *x = &reference->in[0]->shape;
    const Model *model = &reference->model;
    Image image = {rule,
                   model,
                   x->rank - 2,
                   .channels = x->sizes[1],
                   .pixels = shape_product(x, 2, x->rank),
                   .samples = shape_product(y, 2, y->rank),
                   .unit = model->sum_unit + model->declared.intermediates};
    for (int axis = X; axis <= Z; axis++)
        image.lengths[axis] = axis < image.rank ? x->sizes[x->rank - 1 - axis] : 1;
    image.values = REFERENCE_SCRATCH(reference, double, image.channels *image.pixels + 1);
    if (rule->interpolation != INTERPOLATE_NEAREST)
        image.roundings = image.rank == SAMPLER_AXES ? 1.5 * WEIGHT_ROUNDINGS : WEIGHT_ROUNDINGS;
    return image;
}

static void image_load(Image *image, const Tensor *x, int64_t number) {
    int64_t size = image->channels * image->pixels;
    dtype_load(x->dtype, x->data, number * size, size, image->values);
    image->number = number;
}

static void sample_at(const Image *image, int64_t number, Sample *sample) {
    static const Stencil absent = {.count = 1, .pieces = {{1, {{0, 1}}}}, .is_sure = true};
    Spot spots[SAMPLER_AXES];
    image->rule->place(image->rule->context, image->number, number, spots);
    sample->place = PLACE_INSIDE;
    sample->is_sure = true;
    for (int axis = X; axis <= Z; axis++) {
        Stencil *stencil = &sample->along[axis];
        if (axis < image->rank)
            stencil_at(image->rule, image->model, image->lengths[axis], spots[axis], stencil);
        else
            *stencil = absent;
        sample->place = MAX(sample->place, stencil->place);
        sample->is_sure = sample->is_sure && stencil->place != PLACE_VAGUE && stencil->is_sure;
    }
}

// The interpolation within one cell. Each magnitude is the sum of the terms' absolute values.
typedef struct Patch {
    double value, magnitude, roundings;
    double slope[SAMPLER_AXES], slope_magnitude[SAMPLER_AXES];
    double twist[SAMPLER_AXES]; // how the slope along one of the other axes changes along the third
    double bulk;                // the magnitude of the pixels
} Patch;

static inline void add_row(const Piece *piece, const double *pixels, const StencilTap *y,
                           const StencilTap *z, Patch *patch) {
    double value = 0, magnitude = 0, slope = 0, slope_magnitude = 0, roundings = 0;
    for (const StencilTap *x = piece->taps; x < piece->taps + piece->count; x++) {
        double pixel = pixels[x->pixel];
        value += x->weight * pixel;
        magnitude += fabs(x->weight * pixel);
        slope += x->slope * pixel;
        slope_magnitude += fabs(x->slope * pixel);
        roundings += x->roundings * fabs(pixel);
        patch->bulk += fabs(pixel);
    }
    double weight = y->weight * z->weight;
    double down = y->slope * z->weight, deep = y->weight * z->slope;
    patch->value += weight * value;
    patch->magnitude += fabs(weight) * magnitude;
    patch->roundings +=
        fabs(weight) * roundings +
        (y->roundings * fabs(z->weight) + fabs(y->weight) * z->roundings) * magnitude;
    patch->slope[X] += weight * slope;
    patch->slope[Y] += down * value;
    patch->slope[Z] += deep * value;
    patch->slope_magnitude[X] += fabs(weight) * slope_magnitude;
    patch->slope_magnitude[Y] += fabs(down) * magnitude;
    patch->slope_magnitude[Z] += fabs(deep) * magnitude;
    patch->twist[X] += y->slope * z->slope * value;
    patch->twist[Y] += deep * slope;
    patch->twist[Z] += down * slope;
}

// Bit `axis` of a cell's number picks the piece along that axis. False if there is no such cell.
static inline bool pieces_of(const Sample *sample, int cell, const Piece **pieces) {
    for (int axis = X; axis <= Z; axis++) {
        if ((cell >> axis & 1) >= sample->along[axis].count)
            return false;
        pieces[axis] = &sample->along[axis].pieces[cell >> axis & 1];
    }
    return true;
}

static inline int cell_limit(const Sample *sample) {
    return sample->is_sure ? 1 : 1 << SAMPLER_AXES;
}

static inline int64_t row_of(const Image *image, const StencilTap *y, const StencilTap *z) {
    return (z->pixel * image->lengths[Y] + y->pixel) * image->lengths[X];
}

static inline Patch patch_at(const Image *image, const double *plane, const Piece **pieces) {
    Patch patch = {0};
    for (const StencilTap *z = pieces[Z]->taps; z < pieces[Z]->taps + pieces[Z]->count; z++)
        for (const StencilTap *y = pieces[Y]->taps; y < pieces[Y]->taps + pieces[Y]->count; y++)
            add_row(pieces[X], plane + row_of(image, y, z), y, z, &patch);
    return patch;
}

// How far a patch's slope can move within the sample's slack.
static inline double slope_change(const Image *image, const Sample *sample, const Patch *patch,
                                  int axis) {
    int next = (axis + 1) % SAMPLER_AXES, third = (axis + 2) % SAMPLER_AXES;
    double change = sample->along[next].slack * fabs(patch->twist[third]) +
                    sample->along[third].slack * fabs(patch->twist[next]);
    if (image->rule->interpolation == INTERPOLATE_CUBIC)
        change += sample->along[axis].slack * SAMPLER_CUBIC_BEND * patch->bulk;
    return change;
}

// The patch of the sample's own cell, and the ranges over all that is within its slack.
typedef struct Surface {
    Patch patch;
    double least, most;
    double lowest[SAMPLER_AXES], highest[SAMPLER_AXES]; // of the slopes
    bool is_unknown; // meeting NaN or infinity, or overflowing, depends on the kernel
} Surface;

static Surface surface_in_general(const Image *image, const double *plane, const Sample *sample) {
    Surface surface = {.least = INFINITY,
                       .most = -INFINITY,
                       .lowest = {INFINITY, INFINITY, INFINITY},
                       .highest = {-INFINITY, -INFINITY, -INFINITY}};
    for (int cell = 0; cell < cell_limit(sample); cell++) {
        const Piece *pieces[SAMPLER_AXES];
        if (!pieces_of(sample, cell, pieces))
            continue;
        Patch patch = patch_at(image, plane, pieces);
        if (cell == 0)
            surface.patch = patch;
        surface.least = lesser(surface.least, patch.value);
        surface.most = greater(surface.most, patch.value);
        for (int axis = X; axis <= Z; axis++) {
            double change = slope_change(image, sample, &patch, axis);
            surface.lowest[axis] = lesser(surface.lowest[axis], patch.slope[axis] - change);
            surface.highest[axis] = greater(surface.highest[axis], patch.slope[axis] + change);
        }
        surface.is_unknown |= !(patch.bulk < image->model->largest / 2);
    }
    bool is_copied = image->rule->interpolation == INTERPOLATE_NEAREST;
    surface.is_unknown &= !(sample->is_sure && (is_copied || isnan(surface.patch.bulk)));
    return surface;
}

// The same for what nearly every sample is: linear, in two dimensions, and in one sure cell. False
// if a pixel is too large or no number. Inlined, it leaves out what its caller does not read.
__attribute__((always_inline)) static inline bool
surface_in_plane(const Image *image, const double *plane, const Sample *sample, Surface *surface) {
    static const StencilTap level = {0, 1};
    const Piece *across = sample->along[X].pieces, *down = sample->along[Y].pieces;
    Patch patch = {0};
    for (const StencilTap *y = down->taps; y < down->taps + down->count; y++)
        add_row(across, plane + y->pixel * image->lengths[X], y, &level, &patch);
    double x_change = sample->along[Y].slack * fabs(patch.twist[Z]);
    double y_change = sample->along[X].slack * fabs(patch.twist[Z]);
    *surface = (Surface){{patch.value,
                          patch.magnitude,
                          patch.roundings,
                          {patch.slope[X], patch.slope[Y]},
                          {patch.slope_magnitude[X], patch.slope_magnitude[Y]}},
                         .lowest = {patch.slope[X] - x_change, patch.slope[Y] - y_change},
                         .highest = {patch.slope[X] + x_change, patch.slope[Y] + y_change}};
    return patch.bulk < image->model->largest / 2;
}

__attribute__((always_inline)) static inline Surface
surface_at(const Image *image, const double *plane, const Sample *sample) {
    Surface surface;
    if (sample->is_sure && image->rank == 2 && image->rule->interpolation == INTERPOLATE_LINEAR &&
        surface_in_plane(image, plane, sample, &surface))
        return surface;
    return surface_in_general(image, plane, sample);
}

static Estimate interpolate(const Image *image, const double *plane, const Sample *sample) {
    if (sample->place != PLACE_INSIDE)
        return within(0, sample->place == PLACE_VAGUE ? UNKNOWN : 0);
    Surface surface = surface_at(image, plane, sample);
    const Patch *patch = &surface.patch;
    if (surface.is_unknown)
        return within(patch->value, UNKNOWN);
    if (image->rule->interpolation == INTERPOLATE_NEAREST)
        return between(patch->value, surface.least, surface.most);
    double bound = image->unit * (image->roundings * patch->magnitude + patch->roundings);
    for (int axis = X; axis <= Z; axis++)
        bound += sample->along[axis].slack * greater(-surface.lowest[axis], surface.highest[axis]);
    return within(patch->value, bound);
}

static void forward_image(Reference *reference, const Image *image) {
    Sample samples[CHUNK];
    for (int64_t first = 0; first < image->samples; first += CHUNK) {
        int64_t count = MIN(image->samples - first, CHUNK);
        if (reference_expired(reference, count * image->channels))
            return;
        for (int64_t i = 0; i < count; i++)
            sample_at(image, first + i, &samples[i]);
        for (int64_t channel = 0; channel < image->channels; channel++) {
            const double *plane = image->values + channel * image->pixels;
            int64_t to = (image->number * image->channels + channel) * image->samples + first;
            for (int64_t i = 0; i < count; i++)
                reference_put(reference, 0, to + i, interpolate(image, plane, &samples[i]));
        }
    }
}

// The share of dy that a sample gives to one pixel, which is the same in every channel.
typedef struct Share {
    int64_t pixel;
    double weight, error;
} Share;

// Along one axis. Of the other cell's pixels, a kernel's weights are within their error of 0 unless
// the own cell has them too, and then the error is already counted.
static int shares_along(const Image *image, const Stencil *stencil, Share *shares) {
    const Piece *own = &stencil->pieces[0];
    bool is_cubic = image->rule->interpolation == INTERPOLATE_CUBIC;
    double bend = is_cubic ? SAMPLER_CUBIC_BEND * stencil->slack : 0;
    int count = 0;
    for (const Piece *piece = own; piece < own + stencil->count; piece++) {
        for (const StencilTap *tap = piece->taps; tap < piece->taps + piece->count; tap++) {
            bool is_counted = false;
            for (int i = 0; piece != own && i < own->count; i++)
                is_counted |= own->taps[i].pixel == tap->pixel &&
                              (own->taps[i].weight != 0 || own->taps[i].slope != 0);
            double error =
                stencil->slack * (fabs(tap->slope) + bend) + image->unit * tap->roundings;
            if (!is_counted)
                shares[count++] = (Share){tap->pixel, piece == own ? tap->weight : 0, error};
        }
    }
    return count;
}

enum { AXIS_SHARES = 2 * PIECE_TAPS, MOST_SHARES = AXIS_SHARES * AXIS_SHARES * AXIS_SHARES };

static inline Share share_product(Share outer, Share inner, int64_t length) {
    return (Share){outer.pixel * length + inner.pixel, outer.weight * inner.weight,
                   outer.error * (fabs(inner.weight) + inner.error) +
                       fabs(outer.weight) * inner.error};
}

static int shares_of(const Image *image, const Sample *sample, Share *shares) {
    Share along[SAMPLER_AXES][AXIS_SHARES];
    int counts[SAMPLER_AXES], count = 0;
    for (int axis = X; axis <= Z; axis++)
        counts[axis] = shares_along(image, &sample->along[axis], along[axis]);
    for (int z = 0; z < counts[Z]; z++) {
        for (int y = 0; y < counts[Y]; y++) {
            Share row = share_product(along[Z][z], along[Y][y], image->lengths[Y]);
            for (int x = 0; x < counts[X]; x++)
                shares[count++] = share_product(row, along[X][x], image->lengths[X]);
        }
    }
    return count;
}

static void scatter(const Image *image, const Sample *sample, const Share *shares, int count,
                    double dy, Sum *plane) {
    bool is_nearest = image->rule->interpolation == INTERPOLATE_NEAREST;
    bool is_unknown = (isinf(dy) && !is_nearest) || (isnan(dy) && !sample->is_sure);
    for (const Share *share = shares; share < shares + count; share++) {
        double error = share->error + image->roundings * image->unit * fabs(share->weight);
        if (is_nearest && !sample->is_sure)
            sum_add_doubtful(&plane[share->pixel], share->weight * dy, dy);
        else
            sum_add_estimate(&plane[share->pixel],
                             within(share->weight * dy, is_unknown ? UNKNOWN : error * fabs(dy)));
    }
}

// Adds dy times each slope to the gradient of the sample's position. A kernel may add the pixels'
// terms one by one, so their magnitudes count.
static void add_slopes(const Image *image, const Surface *surface, double dy, Sum *position) {
    const Patch *patch = &surface->patch;
    double cancelled = image->rule->interpolation == INTERPOLATE_CUBIC
                           ? image->rank * cubic_roundings(SAMPLER_CUBIC_A, 2) * patch->bulk
                           : 0;
    for (int axis = X; axis < image->rank; axis++) {
        double size = patch->slope_magnitude[axis];
        Estimate slope = between(patch->slope[axis], surface->lowest[axis], surface->highest[axis]);
        Estimate term = estimate_scale(
            estimate_widen(slope, image->unit * (image->roundings * size + cancelled)), dy);
        Sum *sum = &position[axis];
        sum_add_sized(sum, term.value, is_finite(term.value) ? size * fabs(dy) : 0);
        if (surface->is_unknown || isinf(dy)) {
            sum_set_unknown(sum);
        } else if (is_finite(term.value)) {
            sum->below += term.below;
            sum->above += term.above;
        }
    }
}

// False if the sample may have gone anywhere.
static bool backward_sample(const Image *image, int64_t number, const double *dys, Sum *dx) {
    const SamplerRule *rule = image->rule;
    Sample sample;
    Share shares[MOST_SHARES];
    sample_at(image, number, &sample);
    int count = sample.place == PLACE_INSIDE ? shares_of(image, &sample, shares) : 0;
    bool has_slope = count > 0 && rule->interpolation != INTERPOLATE_NEAREST;
    bool is_unknown = sample.place == PLACE_VAGUE;
    Sum position[SAMPLER_AXES] = {{0}}, gradients[SAMPLER_AXES] = {{0}};
    for (int64_t channel = 0; channel < image->channels; channel++) {
        double dy = dys[channel * image->samples + number];
        scatter(image, &sample, shares, count, dy, dx + channel * image->pixels);
        if (has_slope) {
            Surface surface = surface_at(image, image->values + channel * image->pixels, &sample);
            add_slopes(image, &surface, dy, position);
        }
        is_unknown |= !is_finite(dy) && !(has_slope && sample.is_sure); // it may meet a 0
    }
    for (int axis = X; axis < image->rank; axis++) {
        sum_merge(&gradients[axis], &position[axis], stencil_scale(rule, image->lengths[axis]));
        if (is_unknown)
            sum_set_unknown(&gradients[axis]);
    }
    rule->collect(rule->context, image->number, number, gradients);
    return sample.place != PLACE_VAGUE;
}

static void run_backward(Reference *reference, Part images, Image *image) {
    const Tensor *dy = reference->dy[0];
    int64_t inputs = image->channels * image->pixels, outputs = image->channels * image->samples;
    double *dys = REFERENCE_SCRATCH(reference, double, outputs);
    Sum *dx = REFERENCE_SCRATCH(reference, Sum, inputs + 1);
    reference->is_random = reference->in[0]->is_random && dy->is_random; // no spot is summed
    for (int64_t n = images.first; n < images.end; n++) {
        image_load(image, reference->in[0], n);
        dtype_load(dy->dtype, dy->data, n * outputs, outputs, dys);
        memset(dx, 0, (size_t)inputs * sizeof *dx);
        bool is_known = true;
        for (int64_t i = 0; i < image->samples; i++) {
            if (reference_expired(reference, image->channels))
                return;
            is_known &= backward_sample(image, i, dys, dx);
        }
        for (int64_t i = 0; !is_known && i < inputs; i++)
            sum_set_unknown(&dx[i]);
        if (reference->out[0])
            sums_emit(reference, 0, n * inputs, inputs, dx);
    }
}

void sampler_split(Reference *reference, SplitWork *work) {
    const Tensor *x = reference->in[0], *y = problem_result(reference->problem);
    int64_t images = y->shape.sizes[0];
    if (tensor_count(y) == 0)
        reference_emit_all_zeros(reference);
    else
        reference_split(reference, images, MAX(tensor_count(x), tensor_count(y)) / images, work,
                        NULL);
}

void sampler_run(Reference *reference, Part images, const SamplerRule *rule) {
    Image image = image_new(reference, rule, &problem_result(reference->problem)->shape);
    if (reference->problem->backward) {
        run_backward(reference, images, &image);
        return;
    }
    for (int64_t n = images.first; n < images.end && !reference->has_expired; n++) {
        image_load(&image, reference->in[0], n);
        forward_image(reference, &image);
    }
}

double sampler_scratch(const Problem *problem, int threads) {
    const Shape *x = &problem->in[0]->shape, *y = &problem_result(problem)->shape;
    double inputs = (double)shape_product(x, 1, x->rank);
    double outputs = (double)shape_product(y, 1, y->rank);
    double each = sizeof(double) * inputs +
                  (problem->backward ? sizeof(Sum) * inputs + sizeof(double) * outputs : 0);
    return each * (double)MIN(x->sizes[0], threads);
}
