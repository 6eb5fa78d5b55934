#include "operator/sum.h"
#include "ops/spatial_transformer/spatial_transformer.h"
#include "tensor/fill.h"

enum { X, Y, CHUNK = 256 };

// The roundings of a bilinear weight and of its product.
#define WEIGHT_ROUNDINGS 8

// A sample's position along one axis, in pixels. Cell i lies between the pixels i and i + 1.
typedef struct Coordinate {
    double position, slack;
    int64_t cell, first_cell, last_cell; // the exact position's, and those within its slack
} Coordinate;

typedef enum Place { PLACE_INSIDE, PLACE_OUTSIDE, PLACE_VAGUE } Place;

typedef struct Sample {
    Place place;
    double base[3]; // what a row of theta is multiplied by: (x, y, 1) of the output, from -1 to 1
    Coordinate at[2];
} Sample;

// One image of the batch.
typedef struct Image {
    int64_t channels, in[2], out[2], pixels, samples;
    double theta[2][3];
    double *values;
    double unit, grid_unit;
} Image;

static Image image_new(Reference *reference) {
    const int64_t *x = reference->in[0]->shape.sizes;
    const int64_t *size = opspec_find(reference->attrs, "size")->ints;
    const Model *model = &reference->model;
    return (Image){x[1],
                   {x[3], x[2]},
                   {size[1], size[0]},
                   x[2] * x[3],
                   size[0] * size[1],
                   .values = REFERENCE_SCRATCH(reference, double, x[1] * x[2] * x[3]),
                   .unit = model->sum_unit + model->declared.intermediates,
                   .grid_unit = greater(model->unit, model->declared.intermediates)};
}

static void image_load(Image *image, const Reference *reference, int64_t number) {
    const Tensor *x = reference->in[0], *theta = reference->in[1];
    int64_t size = image->channels * image->pixels;
    dtype_load(x->dtype, x->data, number * size, size, image->values);
    for (int axis = X; axis <= Y; axis++)
        dtype_load(theta->dtype, theta->data, (number * 2 + axis) * 3, 3, image->theta[axis]);
}

static Place locate(const Image *image, int axis, const double *base, Coordinate *at) {
    const double *row = image->theta[axis];
    double length = (double)image->in[axis];
    double position = (row[0] * base[0] + row[1] * base[1] + row[2] + 1) * (length - 1) / 2;
    double slack = 2 * image->grid_unit * length * (1 + fabs(row[0]) + fabs(row[1]) + fabs(row[2]));
    if (position + slack < -1 || position - slack > length)
        return PLACE_OUTSIDE;
    if (!(slack < 0.5))
        return PLACE_VAGUE;
    *at = (Coordinate){position, slack, (int64_t)floor(position), (int64_t)floor(position - slack),
                       (int64_t)floor(position + slack)};
    return PLACE_INSIDE;
}

// As in ONNX, the only sample of an axis of length 1 is at its start.
static Sample sample_at(const Image *image, int64_t number) {
    int64_t index[2] = {number % image->out[X], number / image->out[X]};
    Sample sample = {.base[2] = 1};
    for (int axis = X; axis <= Y; axis++)
        sample.base[axis] = 2 * (double)index[axis] / (double)MAX(image->out[axis] - 1, 1) - 1;
    Place across = locate(image, X, sample.base, &sample.at[X]);
    Place down = locate(image, Y, sample.base, &sample.at[Y]);
    sample.place = MAX(across, down);
    return sample;
}

static bool is_in_one_cell(const Sample *sample) {
    return sample->at[X].first_cell == sample->at[X].last_cell &&
           sample->at[Y].first_cell == sample->at[Y].last_cell;
}

static inline bool is_pixel(const Image *image, int64_t x, int64_t y) {
    return x >= 0 && x < image->in[X] && y >= 0 && y < image->in[Y];
}

// A cell's bilinear patch at a sample's position, which may lie just outside it.
typedef struct Patch {
    double value, magnitude;
    double slope[2], slope_magnitude[2];
    double twist; // how one slope changes along the other axis
} Patch;

static inline Patch patch_at(const Image *image, const double *plane, const Sample *sample,
                             int64_t x, int64_t y) {
    double across = sample->at[X].position - (double)x, down = sample->at[Y].position - (double)y;
    Patch patch = {0};
    for (int below = 0; below < 2; below++) {
        for (int right = 0; right < 2; right++) {
            if (!is_pixel(image, x + right, y + below))
                continue;
            double pixel = plane[(y + below) * image->in[X] + x + right];
            double wx = right ? across : 1 - across, wy = below ? down : 1 - down;
            patch.value += wx * wy * pixel;
            patch.magnitude += fabs(wx * wy * pixel);
            patch.slope[X] += (right ? wy : -wy) * pixel;
            patch.slope[Y] += (below ? wx : -wx) * pixel;
            patch.slope_magnitude[X] += fabs(wy * pixel);
            patch.slope_magnitude[Y] += fabs(wx * pixel);
            patch.twist += right == below ? pixel : -pixel;
        }
    }
    return patch;
}

// The patch of the sample's own cell, and the range of each slope over all that is within its
// slack.
typedef struct Surface {
    Patch patch;
    double lowest[2], highest[2];
    bool is_unknown; // whether a kernel meets NaN or infinity depends on its position or formula
} Surface;

static Surface surface_at(const Image *image, const double *plane, const Sample *sample) {
    const Coordinate *at = sample->at;
    Surface surface = {.lowest = {INFINITY, INFINITY}, .highest = {-INFINITY, -INFINITY}};
    for (int64_t y = at[Y].first_cell; y <= at[Y].last_cell; y++) {
        for (int64_t x = at[X].first_cell; x <= at[X].last_cell; x++) {
            Patch patch = patch_at(image, plane, sample, x, y);
            if (x == at[X].cell && y == at[Y].cell)
                surface.patch = patch;
            for (int axis = X; axis <= Y; axis++) {
                double change = at[!axis].slack * fabs(patch.twist);
                surface.lowest[axis] = lesser(surface.lowest[axis], patch.slope[axis] - change);
                surface.highest[axis] = greater(surface.highest[axis], patch.slope[axis] + change);
            }
            surface.is_unknown |= !is_finite(patch.twist);
        }
    }
    surface.is_unknown &= !(isnan(surface.patch.value) && is_in_one_cell(sample));
    return surface;
}

static Estimate interpolate(const Image *image, const double *plane, const Sample *sample) {
    if (sample->place != PLACE_INSIDE)
        return within(0, sample->place == PLACE_VAGUE ? UNKNOWN : 0);
    Surface surface = surface_at(image, plane, sample);
    double bound = WEIGHT_ROUNDINGS * image->unit * surface.patch.magnitude;
    for (int axis = X; axis <= Y; axis++)
        bound += sample->at[axis].slack * greater(-surface.lowest[axis], surface.highest[axis]);
    return within(surface.patch.value, surface.is_unknown ? UNKNOWN : bound);
}

static void forward_image(Reference *reference, const Image *image, int64_t number) {
    Sample samples[CHUNK];
    for (int64_t first = 0; first < image->samples; first += CHUNK) {
        int64_t count = MIN(image->samples - first, CHUNK);
        if (reference_expired(reference, count * image->channels))
            return;
        for (int64_t i = 0; i < count; i++)
            samples[i] = sample_at(image, first + i);
        for (int64_t channel = 0; channel < image->channels; channel++) {
            const double *plane = image->values + channel * image->pixels;
            int64_t to = (number * image->channels + channel) * image->samples + first;
            for (int64_t i = 0; i < count; i++)
                reference_put(reference, 0, to + i, interpolate(image, plane, &samples[i]));
        }
    }
}

void spatial_transformer_forward(Reference *reference) {
    Image image = image_new(reference);
    for (int64_t n = 0; n < reference->in[0]->shape.sizes[0] && !reference->has_expired; n++) {
        image_load(&image, reference, n);
        forward_image(reference, &image, n);
    }
}

static double tent(const Coordinate *at, int64_t pixel) {
    return greater(1 - fabs(at->position - (double)pixel), 0);
}

// Adds dy to the pixels around a sample.
static void scatter(const Image *image, const Sample *sample, double dy, Sum *plane) {
    const Coordinate *at = sample->at;
    bool is_unknown = isinf(dy) || (isnan(dy) && !is_in_one_cell(sample));
    for (int64_t y = at[Y].first_cell; y <= at[Y].last_cell + 1; y++) {
        for (int64_t x = at[X].first_cell; x <= at[X].last_cell + 1; x++) {
            if (!is_pixel(image, x, y))
                continue;
            double wx = tent(&at[X], x), wy = tent(&at[Y], y);
            double error = at[X].slack * (wy + at[Y].slack) + at[Y].slack * wx +
                           WEIGHT_ROUNDINGS * image->unit * wx * wy;
            sum_add_estimate(&plane[y * image->in[X] + x],
                             within(wx * wy * dy, is_unknown ? UNKNOWN : error * fabs(dy)));
        }
    }
}

// Adds dy times each slope to the gradient of the sample's position. A kernel may add the four
// pixels' terms one by one, so their magnitudes count.
static void add_slopes(const Image *image, const Surface *surface, double dy, Sum *position) {
    for (int axis = X; axis <= Y; axis++) {
        double size = surface->patch.slope_magnitude[axis];
        Estimate slope =
            between(surface->patch.slope[axis], surface->lowest[axis], surface->highest[axis]);
        Estimate term =
            estimate_scale(estimate_widen(slope, WEIGHT_ROUNDINGS * image->unit * size), dy);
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

typedef struct Gradients {
    double *dy;
    Sum *dx, dtheta[2][3];
    bool is_vague; // a sample may have gone anywhere
} Gradients;

static void backward_sample(const Image *image, int64_t number, Gradients *gradients) {
    Sample sample = sample_at(image, number);
    gradients->is_vague |= sample.place == PLACE_VAGUE;
    Sum position[2] = {{0}};
    for (int64_t channel = 0; channel < image->channels; channel++) {
        double dy = gradients->dy[channel * image->samples + number];
        if (sample.place == PLACE_INSIDE) {
            Surface surface = surface_at(image, image->values + channel * image->pixels, &sample);
            scatter(image, &sample, dy, gradients->dx + channel * image->pixels);
            add_slopes(image, &surface, dy, position);
        } else if (!is_finite(dy)) { // a kernel may multiply it by 0
            sum_set_unknown(&position[X]);
            sum_set_unknown(&position[Y]);
        }
    }
    for (int axis = X; axis <= Y; axis++) {
        double pixels_per_unit = (double)(image->in[axis] - 1) / 2;
        // The base grid is rounded too, and near 0 its error is not relative.
        double base_error = 3 * image->grid_unit * pixels_per_unit * position[axis].magnitude;
        for (int i = 0; i < 3; i++) {
            Sum *sum = &gradients->dtheta[axis][i];
            sum_merge(sum, &position[axis], pixels_per_unit * sample.base[i]);
            sum->below += base_error;
            sum->above += base_error;
        }
    }
}

// Hands over an image's part of a gradient, and clears it for the next.
static void emit(Reference *reference, int output, int64_t first, int64_t count, Sum *sums,
                 bool is_vague) {
    for (int64_t i = 0; is_vague && i < count; i++)
        sum_set_unknown(&sums[i]);
    if (reference->out[output])
        sums_emit(reference, output, first, count, sums);
    for (int64_t i = 0; i < count; i++)
        sums[i] = (Sum){0};
}

void spatial_transformer_backward(Reference *reference) {
    const Tensor *dy = reference->dy[0];
    if (tensor_count(dy) == 0) {
        reference_emit_zeros(reference, 0);
        reference_emit_zeros(reference, 1);
        return;
    }
    Image image = image_new(reference);
    int64_t inputs = image.channels * image.pixels, outputs = image.channels * image.samples;
    Gradients gradients = {REFERENCE_SCRATCH(reference, double, outputs),
                           ARENA_NEW(reference->arena, Sum, inputs)};
    reference->is_random = reference->in[0]->is_random && dy->is_random; // theta is not summed
    for (int64_t n = 0; n < dy->shape.sizes[0]; n++) {
        image_load(&image, reference, n);
        dtype_load(dy->dtype, dy->data, n * outputs, outputs, gradients.dy);
        gradients.is_vague = false;
        for (int64_t i = 0; i < image.samples; i++) {
            if (reference_expired(reference, image.channels))
                return;
            backward_sample(&image, i, &gradients);
        }
        emit(reference, 0, n * inputs, inputs, gradients.dx, gradients.is_vague);
        for (int axis = X; axis <= Y; axis++)
            emit(reference, 1, (n * 2 + axis) * 3, 3, gradients.dtheta[axis], gradients.is_vague);
    }
}

static double draw(uint64_t key, int64_t index, double low, double high) {
    return low + (high - low) * fill_random_unit(key, (uint64_t)index);
}

// A normal theta sends most samples outside. This one turns, scales, shears and shifts the image so
// that most land inside, and some cross its edges.
void spatial_transformer_expose(const Problem *problem, int slot, uint64_t key) {
    if (slot != 1)
        return;
    Tensor *theta = problem->in[slot];
    for (int64_t first = 0; first < tensor_count(theta); first += 6) {
        double half_tangent = draw(key, first, -0.5, 0.5), square = half_tangent * half_tangent;
        double cosine = (1 - square) / (1 + square), sine = 2 * half_tangent / (1 + square);
        double width = draw(key, first + 1, 0.7, 1.2), height = draw(key, first + 2, 0.7, 1.2);
        double matrix[6] = {
            width * cosine,
            -height * sine + draw(key, first + 3, -0.1, 0.1),
            draw(key, first + 4, -0.25, 0.25),
            width * sine,
            height * cosine,
            draw(key, first + 5, -0.25, 0.25),
        };
        dtype_store(theta->dtype, theta->data, first, 6, matrix);
    }
    theta->is_random = false;
}
