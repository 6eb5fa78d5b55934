#include "operator/taps.h"

enum { CHUNK = 256 };

// The roundings of a weight and of its product, for all axes together.
#define WEIGHT_ROUNDINGS 8.0

typedef struct Plane {
    double *value, *below, *above;
} Plane;

typedef struct Filter {
    Reference *reference;
    AxisTaps passes[MAX_RANK];
    int count;
    bool interpolates, is_backward;
    double source_error; // relative, for each element that is read
    double result_error; // relative
    Plane outside;

    // The last pass writes a tile at a time.
    Plane tile;
    int64_t emitted, pending;
} Filter;

static Plane plane_new(Reference *reference, int64_t count) {
    double *memory = REFERENCE_SCRATCH(reference, double, 3 * count);
    return (Plane){memory, memory + count, memory + 2 * count};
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
    double down = greater(greater(-p.early, -p.late), 0), up = greater(greater(p.early, p.late), 0);
    double vague = 0 * (p.early + p.late), both = interpolates ? greater(down, up) : 0;
    return (Partial){p.value, p.below + greater(down, both) + vague,
                     p.above + greater(up, both) + vague};
}

// Going forward the taps of a result share one position; going backward each has its own.
static inline Partial add_tap(Partial p, Tap tap, Estimate x, bool interpolates, bool is_backward) {
    double w = tap.weight, reach = greater(fabs(w + tap.early), fabs(w + tap.late));
    bool is_certain = (w != 0) & (w + tap.early != 0) & (w + tap.late != 0);
    reach = greater(reach, fabs(w));
    p.value += w * (is_certain | is_finite(x.value) ? x.value : 0);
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

// `count` results side by side that all have the index `index` along an outer axis.
VECTORIZED static void combine_across(const Filter *filter, const AxisTaps *pass, Plane source,
                                      int64_t stride, int64_t index, int64_t count, Plane target) {
    double value[CHUNK], below[CHUNK], above[CHUNK], early[CHUNK], late[CHUNK];
    const bool interpolates = filter->interpolates, is_backward = filter->is_backward;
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
        tile.above[i] = is_unknown ? UNKNOWN : tile.above[i] + relative * size;
    }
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

static void run_pass(Filter *filter, const AxisTaps *pass, const Shape *shape, Plane source,
                     Plane *target) {
    int64_t outer = shape_product(shape, 0, pass->axis);
    int64_t inner = shape_product(shape, pass->axis + 1, shape->rank);
    int64_t work = pass->starts[pass->out] * inner;
    for (int64_t slab = 0; slab < outer && !reference_expired(filter->reference, work); slab++) {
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

static void run_planes(Filter *filter, const Tensor *source) {
    // A plane is all that lies under the outermost axis with a pass.
    int outermost = MAX_RANK;
    for (int i = 0; i < filter->count; i++)
        outermost = MIN(outermost, filter->passes[i].axis);
    Shape shapes[MAX_RANK] = {source->shape};
    for (int axis = 0; axis < outermost; axis++)
        shapes[0].sizes[axis] = 1;
    int64_t size = shape_count(&shapes[0]);
    Plane planes[MAX_RANK] = {plane_new(filter->reference, size)};
    for (int i = 1; i < filter->count; i++) {
        shapes[i] = shapes[i - 1];
        shapes[i].sizes[filter->passes[i - 1].axis] = filter->passes[i - 1].out;
        planes[i] = plane_new(filter->reference, shape_count(&shapes[i]));
    }

    int64_t total = tensor_count(source);
    for (int64_t first = 0; first < total && !filter->reference->has_expired; first += size) {
        dtype_load(source->dtype, source->data, first, size, planes[0].value);
        plane_set_bounds(planes[0], size, filter->source_error);
        for (int i = 0; i < filter->count; i++) {
            bool is_last = i == filter->count - 1;
            Plane target = planes[is_last ? i : i + 1];
            run_pass(filter, &filter->passes[i], &shapes[i], planes[i], is_last ? NULL : &target);
        }
    }
    emit_tile(filter);
}

void taps_run(Reference *reference, const TapsRule *rule) {
    double tile[3][TILE_SIZE], outside[3][CHUNK];
    Filter filter = {
        .reference = reference,
        .interpolates = rule->interpolates,
        .is_backward = reference->problem->backward,
        .outside = {outside[0], outside[1], outside[2]},
        .tile = {tile[0], tile[1], tile[2]},
    };
    for (int i = 0; i < rule->count; i++)
        insert_pass(&filter,
                    filter.is_backward ? transpose(reference, &rule->axes[i]) : rule->axes[i]);
    set_errors(&filter);
    for (int i = 0; i < CHUNK; i++)
        filter.outside.value[i] = rule->outside;
    plane_set_bounds(filter.outside, CHUNK, filter.source_error);
    run_planes(&filter, filter.is_backward ? reference->dy[0] : reference->in[0]);
}
