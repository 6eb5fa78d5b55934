// Each of the image, the weights and the features is a matrix product of the other two, taken one
// group, one image and one band of windows at a time.
#pragma once

#include "operator/product.h"
#include "ops/conv/conv.h"

enum { X, W, B };
enum { PADDING = -1, WIDEST_BAND = 200, BAND_ELEMENTS = 1 << 20 };

// A run of windows.
typedef struct Band {
    int64_t first, count;
    int64_t *sources; // for each tap, then each window: a place in the image's plane, or PADDING
} Band;

// The making of one output.
typedef struct Pass {
    Reference *reference;
    Convolution conv;
    int64_t taps, pixels, windows; // of a window, an image's plane and a feature's plane
    int64_t depth;                 // the weights of one filter
    int64_t width;                 // of a band, at most
    Band band;

    int output;
    const Tensor *source, *bias; // the former is the image or the features, whichever is given
    bool is_exact;

    // Winograd's error for each unit of the other factor's norm; 0 unless it is declared.
    double winograd;
} Pass;

// What all results of one output channel, or of one filter, have in common.
typedef struct Line {
    Sum factors; // those that are not taken from a window: weights, or features for their gradient
    double bias;
} Line;

// --- pass.c ---

Pass pass_new(Reference *reference, bool is_transposed, int output);
// A copy that is ready to walk its bands.
Pass pass_begin(const Pass *planned, Reference *reference);

// Winograd mixes a whole tile, so its error follows the largest value of `tiled`, not the terms'.
void pass_allow_winograd(Pass *pass, const Tensor *tiled, int64_t summed);

Line pass_line(const Pass *pass, int64_t channel);
void pass_put(const Pass *pass, const Line *line, int64_t scalar, Sum sum);

// --- bands.c ---

// Moves to the band that starts at window `first`. False past the last window or the deadline.
bool pass_band_at(Pass *pass, int64_t first);

int64_t pass_band_count(const Pass *pass);

// Some of a group's.
typedef struct Channels {
    int64_t first, count;
} Channels;

// The band's windows over one group of one image, as columns.
Matrix pass_unfold(const Pass *pass, const Tensor *image, int64_t part, Channels channels,
                   double *columns);

// The band's columns of one group of one image's features.
Matrix pass_load_features(const Pass *pass, const Tensor *features, int64_t part, double *values);

// --- features.c, image.c and weights.c ---

void pass_make_features(Pass *pass, const Tensor *image);
void pass_make_image(Pass *pass, const Tensor *features);
void pass_make_weights(Pass *pass, const Tensor *image, const Tensor *features);

// How many of `count` sources, `step` apart, are not padding.
static inline int64_t count_inside(const int64_t *sources, int64_t count, int64_t step) {
    int64_t inside = 0;
    for (int64_t i = 0; i < count; i++)
        inside += sources[i * step] != PADDING;
    return inside;
}

// Part number `part` of a tensor that falls into matrices of this size.
static inline Matrix load_part(const Tensor *tensor, int64_t part, int64_t rows, int64_t columns,
                               double *values) {
    dtype_load(tensor->dtype, tensor->data, part * rows * columns, rows * columns, values);
    return matrix_dense(values, rows, columns);
}

static inline void add_all(Sum *sum, const double *values, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        sum_add(sum, values[i]);
}
