#include "ops/resize/taps.h"

#include "operator/arrays.h"
#include "operator/split.h"

enum { CHUNK = 256 };

// Rows that are turned into columns at a time, so that a pass along them vectorises too.
enum { FEWEST_TURNED = 8, MOST_TURNED = 64, TURNED_ELEMENTS = 1 << 16 };

// The roundings of a weight and of its product, for all axes together.
#define WEIGHT_ROUNDINGS 8.0

typedef struct Plane {
    double *value, *below, *above; // an interpolation's bounds are alike, and one array
} Plane;

typedef struct Filter {
    Reference *reference;
    AxisTaps passes[MAX_RANK];
    int count;
    bool interpolates, is_backward;
    double source_error; // relative, for each element that is read
    double result_error; // relative
    Plane outside;
    const Tensor *source;
    Shape shapes[MAX_RANK + 1]; // of a plane, before and after each pass
    Plane turned[2];

    // The last pass writes a tile at a time.
    Plane tile;
    int64_t emitted, pending;
} Filter;

static Plane plane_new(const Filter *filter, int64_t count) {
    int arrays = filter->interpolates ? 2 : 3;
    double *memory = REFERENCE_SCRATCH(filter->reference, double, (arrays * count));
    return (Plane){memory, memory + count, memory + (arrays - 1) * count};
}

static inline Plane plane_from(Plane plane, int64_t first) {
    return (Plane){plane.value + first, plane.below + first, plane.above + first};
}

VECTORIZED static void plane_set_bounds(Plane plane, int64_t count, double relative) {
    for (int64_t i = 0; i < count; i++)
        plane.below[i] = plane.above[i] = relative * fabs(plane.value[i]);
}

// One result while its taps are added. `early` and `late` are what it gains at those positions.
typedef struct Partial {
    double value, below, above, early, late;
} Partial;

// Takes the gains into the bounds. Between two positions an interpolation can turn back at a
// sample, so there the bound is the same on both sides.
static inline Partial settle(Partial p, bool interpolates) {
    double both = greater(fabs(p.early), fabs(p.late)), vague = 0 * (p.early + p.late);
    double down = interpolates ? both : greater(greater(-p.early, -p.late), 0);
    double up = interpolates ? both : greater(greater(p.early, p.late), 0);
    return (Partial){p.value, p.below + down + vague, p.above + up + vague};
}

// Whether every kernel gives its element some weight.
static inline bool is_certain(Tap tap) {
    return (tap.weight != 0) & (tap.weight + tap.early != 0) & (tap.weight + tap.late != 0);
}

static inline double reach_of(Tap tap) {
    double w = tap.weight;
    return greater(greater(fabs(w + tap.early), fabs(w + tap.late)), fabs(w));
}

// Going forward the taps of a result share one position; going backward each has its own.
static inline Partial add_tap(Partial p, Tap tap, Estimate x, bool interpolates, bool is_backward) {
    double w = tap.weight, reach = reach_of(tap);
    p.value += w * (is_certain(tap) | is_finite(x.value) ? x.value : 0);
    p.below += reach * (w < 0 ? x.above : x.below) + tap.error * fabs(x.value);
    p.above += reach * (w < 0 ? x.below : x.above) + tap.error * fabs(x.value);
    p.early += tap.early * x.value;
    p.late += tap.late * x.value;
    return is_backward ? settle(p, interpolates) : p;
}

static inline Plane tap_source(const Filter *filter, const Tap *tap, Plane source, int64_t stride) {
    return tap->index == TAP_OUTSIDE ? filter->outside : plane_from(source, tap->index * stride);
}

// `count` results along the innermost axis, from number `first`.
static void combine_along(const Filter *filter, const AxisTaps *pass, Plane source, int64_t first,
                          int64_t count, Plane target) {
    for (int64_t i = 0; i < count; i++) {
        Partial p = {0};
        for (int64_t t = pass->starts[first + i]; t < pass->starts[first + i + 1]; t++) {
            Plane x = tap_source(filter, &pass->taps[t], source, 1);
            p = add_tap(p, pass->taps[t], (Estimate){*x.value, *x.below, *x.above},
                        filter->interpolates, filter->is_backward);
        }
        p = settle(p, filter->interpolates);
        target.value[i] = p.value;
        target.below[i] = p.below;
        target.above[i] = p.above;
    }
}

// What combine_across() does for an interpolation going forward, in one loop.
static inline void interpolate(const Filter *filter, const Tap *given, int tap_count, Plane source,
                               int64_t stride, int64_t count, Plane target) {
    Tap taps[4];
    Plane x[4];
    for (int t = 0; t < tap_count; t++) {
        taps[t] = given[t];
        x[t] = tap_source(filter, &taps[t], source, stride);
    }
#pragma GCC ivdep
    for (int64_t i = 0; i < count; i++) {
        Partial p = {0};
#pragma GCC unroll 4
        for (int t = 0; t < tap_count; t++)
            p = add_tap(p, taps[t], within(x[t].value[i], x[t].below[i]), true, false);
        p = settle(p, true);
        target.value[i] = p.value;
        target.below[i] = p.below;
    }
}

// The same for the commonest: two certain taps with no error of their own.
static inline void blend(const Filter *filter, const Tap *taps, Plane source, int64_t stride,
                         int64_t count, Plane target) {
    const Tap a = taps[0], b = taps[1];
    const Plane x = tap_source(filter, &a, source, stride),
                y = tap_source(filter, &b, source, stride);
#pragma GCC ivdep
    for (int64_t i = 0; i < count; i++) {
        double u = x.value[i], v = y.value[i];
        Partial p = {0 + a.weight * u + b.weight * v,
                     reach_of(a) * x.below[i] + reach_of(b) * y.below[i],
                     .early = a.early * u + b.early * v, .late = a.late * u + b.late * v};
        target.value[i] = p.value;
        target.below[i] = settle(p, true).below;
    }
}

static inline bool is_plain(Tap tap) {
    return is_certain(tap) && tap.error == 0;
}

// `count` results side by side that all have the index `index` along an outer axis.
VECTORIZED static void combine_across(const Filter *filter, const AxisTaps *pass, Plane source,
                                      int64_t stride, int64_t index, int64_t count, Plane target) {
    double value[CHUNK], below[CHUNK], above[CHUNK], early[CHUNK], late[CHUNK];
    const bool interpolates = filter->interpolates, is_backward = filter->is_backward;
    const Tap *taps = &pass->taps[pass->starts[index]];
    switch (interpolates && !is_backward ? pass->starts[index + 1] - pass->starts[index] : 0) {
    case 2: // linear
        if (is_plain(taps[0]) && is_plain(taps[1]))
            blend(filter, taps, source, stride, count, target);
        else
            interpolate(filter, taps, 2, source, stride, count, target);
        return;
    case 4: // cubic
        interpolate(filter, taps, 4, source, stride, count, target);
        return;
    default:
        break;
    }
    for (int64_t i = 0; i < count; i++)
        value[i] = below[i] = above[i] = early[i] = late[i] = 0;
    for (int64_t t = pass->starts[index]; t < pass->starts[index + 1]; t++) {
        const Tap tap = pass->taps[t];
        Plane x = tap_source(filter, &tap, source, stride);
        for (int64_t i = 0; i < count; i++) {
            Partial p =
                add_tap((Partial){value[i], below[i], above[i], early[i], late[i]}, tap,
                        (Estimate){x.value[i], x.below[i], x.above[i]}, interpolates, is_backward);
            value[i] = p.value;
            below[i] = p.below;
            above[i] = p.above;
            early[i] = p.early;
            late[i] = p.late;
        }
    }
    for (int64_t i = 0; i < count; i++) {
        Partial p =
            settle((Partial){value[i], below[i], above[i], early[i], late[i]}, interpolates);
        target.value[i] = p.value;
        target.below[i] = p.below;
        target.above[i] = p.above;
    }
}

// Kernels differ on infinity, which they may multiply by 0 or take from itself, and on overflow.
// The bound is at least `source_error` times the terms' magnitude, so it tells of the latter.
VECTORIZED static void emit_tile(Filter *filter) {
    Plane tile = filter->tile;
    const int64_t count = filter->pending;
    const double relative = filter->result_error;
    const double limit = filter->source_error > 0
                             ? filter->source_error * filter->reference->model.sum_largest / 2
                             : INFINITY;
    for (int64_t i = 0; i < count; i++) {
        double size = fabs(tile.value[i]);
        bool is_unknown = (size == INFINITY) | (is_finite(size) & (tile.below[i] > limit));
        tile.below[i] = is_unknown ? UNKNOWN : tile.below[i] + relative * size;
    }
    for (int64_t i = 0; tile.above != tile.below && i < count; i++)
        tile.above[i] =
            tile.below[i] < 0 ? UNKNOWN : tile.above[i] + relative * fabs(tile.value[i]);
    reference_emit(filter->reference,
                   (Tile){0, filter->emitted, count, tile.value, tile.below, tile.above});
    filter->emitted += count;
    filter->pending = 0;
}

// Where the next `count` results go: on in `target`, or if that is NULL to the tile.
static Plane claim(Filter *filter, Plane *target, int64_t count) {
    if (target) {
        *target = plane_from(*target, count);
        return plane_from(*target, -count);
    }
    if (filter->pending + count > TILE_SIZE)
        emit_tile(filter);
    filter->pending += count;
    return plane_from(filter->tile, filter->pending - count);
}

// Of `rows` by `columns` in `from`.
static void plane_transpose(Plane to, int64_t to_stride, Plane from, int64_t from_stride,
                            int64_t rows, int64_t columns) {
    array_transpose(to.value, to_stride, from.value, from_stride, rows, columns);
    array_transpose(to.below, to_stride, from.below, from_stride, rows, columns);
    if (to.above != to.below)
        array_transpose(to.above, to_stride, from.above, from_stride, rows, columns);
}

static void plane_copy(Plane to, Plane from, int64_t count) {
    size_t size = (size_t)count * sizeof(double);
    memcpy(to.value, from.value, size);
    memcpy(to.below, from.below, size);
    if (to.above != to.below)
        memcpy(to.above, from.above, size);
}

// How many of a plane's rows to turn at a time for this pass; 0 if it does not pay.
static int64_t rows_to_turn(const AxisTaps *pass, const Shape *shape) {
    int64_t rows =
        MIN(shape_product(shape, 0, pass->axis), TURNED_ELEMENTS / MAX(pass->in, pass->out));
    bool is_innermost = shape_product(shape, pass->axis + 1, shape->rank) == 1;
    return is_innermost && rows >= FEWEST_TURNED ? MIN(rows, MOST_TURNED) : 0;
}

// An odd number of vectors: a power of two would crowd a few sets of the cache.
static int64_t turned_stride(int64_t rows) {
    return ROUND_UP(rows, 4) | 4;
}

static void run_turned(Filter *filter, const AxisTaps *pass, Plane source, int64_t rows,
                       Plane *target) {
    const Plane *turned = filter->turned;
    int64_t stride = turned_stride(rows), total = rows * pass->out;
    plane_transpose(turned[0], stride, source, pass->in, rows, pass->in);
    for (int64_t index = 0; index < pass->out; index++)
        combine_across(filter, pass, turned[0], stride, index, rows,
                       plane_from(turned[1], index * stride));
    plane_transpose(target ? claim(filter, target, total) : turned[0], pass->out, turned[1], stride,
                    pass->out, rows);
    for (int64_t i = 0; !target && i < total; i += CHUNK) {
        int64_t count = MIN(total - i, CHUNK);
        plane_copy(claim(filter, NULL, count), plane_from(turned[0], i), count);
    }
}

static void run_pass(Filter *filter, const AxisTaps *pass, const Shape *shape, Plane source,
                     Plane *target) {
    int64_t outer = shape_product(shape, 0, pass->axis);
    int64_t inner = shape_product(shape, pass->axis + 1, shape->rank);
    int64_t work = pass->starts[pass->out] * inner;
    int64_t rows = rows_to_turn(pass, shape), slab = 0;
    for (; rows && slab < outer && !reference_expired(filter->reference, rows * work); slab += rows)
        run_turned(filter, pass, plane_from(source, slab * pass->in), MIN(rows, outer - slab),
                   target);
    for (; slab < outer && !reference_expired(filter->reference, work); slab++) {
        Plane from = plane_from(source, slab * pass->in * inner);
        for (int64_t i = 0; inner == 1 && i < pass->out; i += CHUNK) {
            int64_t count = MIN(pass->out - i, CHUNK);
            combine_along(filter, pass, from, i, count, claim(filter, target, count));
        }
        for (int64_t index = 0; inner > 1 && index < pass->out; index++) {
            for (int64_t i = 0; i < inner; i += CHUNK) {
                int64_t count = MIN(inner - i, CHUNK);
                combine_across(filter, pass, plane_from(from, i), inner, index, count,
                               claim(filter, target, count));
            }
        }
    }
}

static AxisTaps transpose(Reference *reference, const AxisTaps *forward) {
    int64_t total = forward->starts[forward->out];
    AxisTaps backward = {forward->axis, forward->out, forward->in,
                         ARENA_NEW(reference->arena, int64_t, forward->in + 2),
                         REFERENCE_SCRATCH(reference, Tap, total)};
    // A counting sort, shifted by one so that filling the taps leaves the starts in place.
    int64_t *next = backward.starts + 1;
    for (int64_t t = 0; t < total; t++)
        if (forward->taps[t].index != TAP_OUTSIDE)
            next[forward->taps[t].index + 1]++;
    for (int64_t i = 0; i < forward->in; i++)
        next[i + 1] += next[i];
    for (int64_t i = 0; i < forward->out; i++) {
        for (int64_t t = forward->starts[i]; t < forward->starts[i + 1]; t++) {
            Tap tap = forward->taps[t];
            if (tap.index != TAP_OUTSIDE)
                backward.taps[next[tap.index]++] =
                    (Tap){i, tap.weight, tap.early, tap.late, tap.error};
        }
    }
    return backward;
}

// Passes that shrink come first, so that nothing between is larger than both ends.
static void insert_pass(Filter *filter, AxisTaps pass) {
    int place = filter->count++;
    for (; place > 0; place--) {
        const AxisTaps *before = &filter->passes[place - 1];
        if ((double)before->out * (double)pass.in < (double)pass.out * (double)before->in)
            break;
        filter->passes[place] = *before;
    }
    filter->passes[place] = pass;
}

static int64_t most_taps(const AxisTaps *pass) {
    int64_t most = 0;
    for (int64_t i = 0; i < pass->out; i++)
        most = MAX(most, pass->starts[i + 1] - pass->starts[i]);
    return most;
}

// The sum bound of sum.h, as a share of each term's magnitude and a share of the result's.
static void set_errors(Filter *filter) {
    Reference *reference = filter->reference;
    const Model *model = &reference->model;
    int64_t terms = 1;
    for (int i = 0; i < filter->count; i++)
        terms *= most_taps(&filter->passes[i]);
    reference->longest_sum = terms;

    double count = (double)terms;
    double adding = reference->is_random ? lesser(count, 8 * sqrt(count) + 16) : count;
    bool has_sums = filter->is_backward ? terms > 1 : filter->interpolates;
    if (!filter->is_backward && model->sum_unit == model->unit)
        adding = greater(adding - 2 * WEIGHT_ROUNDINGS, 0); // the contract's 8u covers a few taps
    filter->result_error = has_sums ? model->sum_unit * adding / 2 : 0;
    filter->source_error = filter->result_error;
    if (filter->interpolates)
        filter->source_error += WEIGHT_ROUNDINGS * model->unit + 4 * model->declared.operands;
}

// A plane is all that lies under the outermost axis with a pass.
static void set_shapes(Filter *filter) {
    int outermost = MAX_RANK;
    for (int i = 0; i < filter->count; i++)
        outermost = MIN(outermost, filter->passes[i].axis);
    filter->shapes[0] = filter->source->shape;
    for (int axis = 0; axis < outermost; axis++)
        filter->shapes[0].sizes[axis] = 1;
    for (int i = 0; i < filter->count; i++) {
        filter->shapes[i + 1] = filter->shapes[i];
        filter->shapes[i + 1].sizes[filter->passes[i].axis] = filter->passes[i].out;
    }
}

static void run_planes(Reference *reference, Part part, const void *context) {
    Filter filter = *(const Filter *)context;
    filter.reference = reference;
    filter.tile = plane_new(&filter, TILE_SIZE);
    filter.emitted = part.first * shape_count(&filter.shapes[filter.count]);
    Plane planes[MAX_RANK] = {{0}};
    int64_t turned = 0, size = shape_count(&filter.shapes[0]);
    for (int i = 0; i < filter.count; i++) {
        const AxisTaps *pass = &filter.passes[i];
        int64_t rows = rows_to_turn(pass, &filter.shapes[i]);
        planes[i] = plane_new(&filter, shape_count(&filter.shapes[i]));
        turned = MAX(turned, rows ? turned_stride(rows) * MAX(pass->in, pass->out) : 0);
    }
    filter.turned[0] = plane_new(&filter, turned);
    filter.turned[1] = plane_new(&filter, turned);

    for (int64_t plane = part.first; plane < part.end && !reference->has_expired; plane++) {
        dtype_load(filter.source->dtype, filter.source->data, plane * size, size, planes[0].value);
        plane_set_bounds(planes[0], size, filter.source_error);
        for (int i = 0; i < filter.count; i++) {
            bool is_last = i == filter.count - 1;
            Plane target = planes[is_last ? i : i + 1];
            run_pass(&filter, &filter.passes[i], &filter.shapes[i], planes[i],
                     is_last ? NULL : &target);
        }
    }
    emit_tile(&filter);
}

void taps_run(Reference *reference, const TapsRule *rule) {
    bool is_backward = reference->problem->backward;
    Filter filter = {.reference = reference,
                     .interpolates = rule->interpolates,
                     .is_backward = is_backward,
                     .source = is_backward ? reference->dy[0] : reference->in[0]};
    for (int i = 0; i < rule->count; i++)
        insert_pass(&filter, is_backward ? transpose(reference, &rule->axes[i]) : rule->axes[i]);
    set_errors(&filter);
    set_shapes(&filter);
    filter.outside = plane_new(&filter, CHUNK);
    for (int i = 0; i < CHUNK; i++)
        filter.outside.value[i] = rule->outside;
    plane_set_bounds(filter.outside, CHUNK, filter.source_error);

    int64_t size = shape_count(&filter.shapes[0]);
    reference_split(reference, tensor_count(filter.source) / size,
                    size + shape_count(&filter.shapes[filter.count]), run_planes, &filter);
}
