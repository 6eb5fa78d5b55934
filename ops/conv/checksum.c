// The output's channels, weighted and added up, are a convolution with one filter for each group.
#include "operator/checksum.h"

#include <pthread.h>

#include "ops/conv/conv.h"

// With fewer windows in a row, the reference is quicker.
enum { SHORTEST_ROW = 4 };

typedef struct Folded {
    Convolution conv;
    bool is_transposed;
    Checksums *checksums;
    int64_t channels, plane; // of one group of x
    int64_t taps, results;   // of a filter's plane, and of an output's
    const uint64_t *filters; // [groups, channels, taps]
    uint64_t *sums;          // [batch, groups, results]
    pthread_mutex_t lock;    // over those
} Folded;

// The windows in which a tap misses the padding, and the pixel under it in the first.
typedef struct Reach {
    int64_t window, count, pixel;
} Reach;

static Reach reach_of(const WindowAxis *axis, int64_t tap) {
    int64_t offset = tap * axis->dilation - axis->before;
    int64_t first = DIVIDE_UP(MAX(-offset, 0), axis->stride);
    int64_t end = MIN(DIVIDE_UP(MAX(axis->in - offset, 0), axis->stride), axis->out);
    return (Reach){first, end - first, first * axis->stride + offset};
}

static inline void add_row(uint64_t *restrict to, int64_t to_step, const int32_t *from,
                           int64_t from_step, int64_t count, uint64_t weight) {
    for (int64_t i = 0; i < count; i++)
        to[i * to_step] += weight * (uint64_t)from[i * from_step];
}

VECTORIZED static void add_tap(const Folded *folded, const int64_t *tap, uint64_t weight,
                               const int32_t *plane, uint64_t *sums) {
    const WindowAxis *axes = folded->conv.window.axes;
    Reach z = reach_of(&axes[0], tap[0]), y = reach_of(&axes[1], tap[1]);
    Reach x = reach_of(&axes[2], tap[2]);
    int64_t stride = axes[2].stride;
    for (int64_t i = 0; x.count > 0 && i < z.count; i++) {
        for (int64_t j = 0; j < y.count; j++) {
            int64_t row =
                (z.pixel + i * axes[0].stride) * axes[1].in + y.pixel + j * axes[1].stride;
            int64_t pixel = row * axes[2].in + x.pixel;
            int64_t window = ((z.window + i) * axes[1].out + y.window + j) * axes[2].out + x.window;
            if (folded->is_transposed)
                add_row(sums + pixel, stride, plane + window, 1, x.count, weight);
            else
                add_row(sums + window, 1, plane + pixel, stride, x.count, weight);
        }
    }
}

// Moves a thread's sums into those of a group of an image.
static void hand_in(Folded *folded, int64_t group, uint64_t *sums) {
    pthread_mutex_lock(&folded->lock);
    for (int64_t i = 0; i < folded->results; i++)
        folded->sums[group * folded->results + i] += sums[i];
    pthread_mutex_unlock(&folded->lock);
    memset(sums, 0, (size_t)folded->results * sizeof *sums);
}

// The items are the planes of x. Sums modulo 2^64 are the same in any order.
static void convolve(Part items, void *context) {
    Folded *folded = context;
    const WindowAxis *axes = folded->conv.window.axes;
    const Shape kernel = {WINDOW_AXES, {axes[0].size, axes[1].size, axes[2].size}};
    Arena arena = {0};
    int32_t *plane = ARENA_NEW(&arena, int32_t, folded->plane);
    uint64_t *sums = ARENA_NEW(&arena, uint64_t, folded->results);
    for (int64_t item = items.first; item < items.end; item++) {
        const uint64_t *weight =
            folded->filters + item % (folded->conv.groups * folded->channels) * folded->taps;
        checksums_load(folded->checksums, CHECKSUM_FIRST, item * folded->plane, folded->plane,
                       plane);
        int64_t tap[MAX_RANK] = {0};
        do
            add_tap(folded, tap, *weight++, plane, sums);
        while (shape_next(&kernel, tap));
        if (item + 1 == items.end || (item + 1) % folded->channels == 0)
            hand_in(folded, item / folded->channels, sums);
    }
    arena_free(&arena);
}

static void add_bias(const Folded *folded, AxisView y, Tally tally) {
    int64_t groups = folded->conv.groups;
    uint64_t *totals = ARENA_NEW(tally.arena, uint64_t, groups);
    checksums_add(folded->checksums, CHECKSUM_ADDEND, 0, (AxisView){groups, y.length, 1},
                  tally.weights, totals);
    for (int64_t item = 0; item < y.outer; item++)
        for (int64_t i = 0; i < y.inner; i++)
            tally.sums[item * y.inner + i] += totals[item % groups];
}

static int64_t plane_of(const Tensor *tensor) {
    return shape_product(&tensor->shape, FIRST_SPATIAL_AXIS, tensor->shape.rank);
}

bool conv_checksum(const Problem *problem, Checksums *checksums) {
    Folded folded = {.is_transposed = problem->op->forward == conv_transpose_forward,
                     .checksums = checksums,
                     .plane = plane_of(problem->in[0]),
                     .taps = plane_of(problem->in[1]),
                     .results = plane_of(problem->out[0]),
                     .lock = PTHREAD_MUTEX_INITIALIZER};
    const Convolution *conv = &folded.conv;
    conv_read(&(Inference){problem->attrs, problem->in, problem->in_count}, folded.is_transposed,
              &folded.conv);
    folded.channels = folded.is_transposed ? conv->filters : conv->channels;
    AxisView y = {conv->batch * conv->groups, folded.is_transposed ? conv->channels : conv->filters,
                  folded.results};
    AxisView w = folded.is_transposed ? (AxisView){folded.channels, y.length, folded.taps}
                                      : (AxisView){1, y.length, folded.channels * folded.taps};
    Tally tally;
    if (conv->window.axes[2].out < SHORTEST_ROW || !checksums_begin(checksums, y, &tally))
        return false;
    folded.sums = tally.sums;
    folded.filters = checksums_weigh_second(checksums, w);
    int64_t cost = folded.taps * window_outputs(&conv->window);
    int64_t work = MAX(PARALLEL_GRAIN, 16 * folded.results); // of a part, to repay handing in
    parallel_for((Loop){y.outer * folded.channels, DIVIDE_UP(work, cost)}, convolve, &folded);
    if (problem->in[2])
        add_bias(&folded, y, tally);
    return true;
}
