#include "operator/cubic.h"
#include "operator/move.h"
#include "ops/resize/resize.h"
#include "ops/resize/taps.h"

// Past this length, (i + 0.5) * in / out is no longer exact in f32 even if in equals out.
enum { LONGEST_EXACT_AXIS = 2048 };

// Where an axis samples: output index i is at (step * i + offset) / divisor. With `sizes` all three
// are integers, so a position that is on a tie is computed as exactly that.
typedef struct Line {
    double step, offset, divisor;
    double span; // the size of terms that cancel in a kernel's formula
} Line;

typedef struct Sampler {
    ResizeAxis axis;
    Line line;
    double unit; // of a kernel's positions
    bool is_nearest, crops;
    bool has_strict_ties;
    bool rounds, ties_go_up; // nearest_mode
    double narrow;           // the absolute error of a weight

    // For cubic and antialias.
    bool is_wide, is_cubic, antialiases, excludes_outside;
    double cubic_a;
    double stretch, radius; // of the filter, in elements
} Sampler;

static bool is(const char *text, const char *choice) {
    return strcmp(text, choice) == 0;
}

// As in ONNX, the resized length is in * scale here, even where that is no integer.
static Line line_of(const ResizeAxis *axis, const char *mode) {
    double in = (double)axis->in, p = axis->numerator, q = axis->denominator;
    double gaps = p * in - q; // q * (the resized length - 1)
    if (is(mode, "asymmetric"))
        return (Line){q, 0, p};
    if (is(mode, "half_pixel_symmetric"))
        return (Line){2 * q, q - p + (in * p - (double)axis->out * q), 2 * p, in};
    if (is(mode, "half_pixel") || (is(mode, "pytorch_half_pixel") && axis->out > 1))
        return (Line){2 * q, q - p, 2 * p};
    if (!is(mode, "tf_crop_and_resize"))
        return axis->out > 1 ? (Line){(in - 1) * q, 0, gaps} : (Line){0, 0, 1};
    double span = (fabs(axis->start) + fabs(axis->end)) * (in - 1);
    if (axis->out == 1)
        return (Line){0, (axis->start + axis->end) * (in - 1), 2, span};
    return (Line){(axis->end - axis->start) * (in - 1) * q, axis->start * (in - 1) * gaps, gaps,
                  span};
}

static bool fits_f32(double x) {
    return dtype_round(OPSPEC_F32, x) == x;
}

static Sampler sampler_of(const Reference *reference, const ResizeAxis *axis) {
    const char *mode = attrs_text(reference->attrs, "coordinate_transformation_mode");
    const char *nearest_mode = attrs_text(reference->attrs, "nearest_mode");
    bool is_nearest = attrs_text_is(reference->attrs, "mode", "nearest");
    // A scale such as 0.6 is another number in f32, so a kernel need not see the same ties.
    bool has_exact_scale = opspec_find(reference->attrs, "sizes") || fits_f32(axis->numerator);
    bool is_cubic = attrs_text_is(reference->attrs, "mode", "cubic");
    bool antialiases = attrs_int(reference->attrs, "antialias");
    double stretch = antialiases ? greater(axis->denominator / axis->numerator, 1) : 1;
    return (Sampler){
        .axis = *axis,
        .line = line_of(axis, mode),
        .unit = is_nearest ? dtype_roundoff(OPSPEC_F32) : reference->model.unit,
        .is_nearest = is_nearest,
        .crops = is(mode, "tf_crop_and_resize"),
        .has_strict_ties = has_exact_scale && fits_f32(axis->start) && fits_f32(axis->end),
        .rounds = !is(nearest_mode, "floor") && !is(nearest_mode, "ceil"),
        .ties_go_up = is(nearest_mode, "round_prefer_ceil") || is(nearest_mode, "floor"),
        .narrow = is_nearest ? 0 : reference->model.narrow,
        .is_wide = is_cubic || antialiases,
        .is_cubic = is_cubic,
        .antialiases = antialiases,
        .excludes_outside = attrs_int(reference->attrs, "exclude_outside"),
        .cubic_a = attrs_real(reference->attrs, "cubic_coeff_a"),
        .stretch = stretch,
        .radius = is_cubic ? 2 * stretch : stretch,
    };
}

static double clamp(const Sampler *sampler, double position) {
    return lesser(greater(position, 0), (double)(sampler->axis.in - 1));
}

static bool is_outside(const Sampler *sampler, double position) {
    return sampler->crops && clamp(sampler, position) != position;
}

// The position, shifted so that nearest changes its pick at the integers.
static double from_tie(const Sampler *sampler, double position) {
    return sampler->rounds ? position + (sampler->ties_go_up ? 0.5 : -0.5) : position;
}

// The weight of the input element `index` at a position.
static double weight_at(const Sampler *sampler, int64_t index, double position) {
    if (index == TAP_OUTSIDE || is_outside(sampler, position))
        return index == TAP_OUTSIDE && is_outside(sampler, position);
    position = clamp(sampler, position);
    if (!sampler->is_nearest)
        return greater(1 - fabs(position - (double)index), 0);
    double shifted = from_tie(sampler, position);
    return (sampler->ties_go_up ? floor(shifted) : ceil(shifted)) == (double)index;
}

// How far a kernel's position may lie from the exact one.
static double slack_at(const Sampler *sampler, double position) {
    if (position == 0 && sampler->line.offset == 0 && sampler->axis.start == 0)
        return 0;
    double shifted = from_tie(sampler, position);
    if (sampler->is_nearest && sampler->has_strict_ties && shifted == floor(shifted))
        return 0;
    return 4 * sampler->unit * (fabs(position) + sampler->line.span + 1);
}

enum { MOST_TAPS = 4 }; // three neighbours, and the outside

// Writes the taps of one output index, and gives their number.
static int sample(const Sampler *sampler, double position, Tap *taps) {
    double slack = slack_at(sampler, position), low = position - slack, high = position + slack;
    bool is_vague = !(slack < 0.5) && clamp(sampler, low) != clamp(sampler, high);
    double reach = slack < 0.5 ? slack : 0;
    double inside = clamp(sampler, position);
    int64_t first = (int64_t)clamp(sampler, inside - reach);
    int64_t last = MIN((int64_t)(inside + reach) + 1, sampler->axis.in - 1);

    int count = 0;
    for (int64_t i = first - 1; i <= last; i++) {
        int64_t index = i < first ? TAP_OUTSIDE : i;
        double weight = weight_at(sampler, index, position);
        Tap tap = {index, weight, weight_at(sampler, index, low) - weight,
                   weight_at(sampler, index, high) - weight, sampler->narrow};
        bool is_read =
            !sampler->is_nearest && index != TAP_OUTSIDE && !is_outside(sampler, position);
        if (weight == 0 && tap.early == 0 && tap.late == 0 && !is_read)
            continue;
        if (is_vague && weight != 0)
            tap.early = tap.late = NAN;
        taps[count++] = tap;
    }
    return count;
}

// The elements that a wide filter covers. Those past an end repeat it, unless they are excluded.
typedef struct Cover {
    int64_t first, last;
} Cover;

static double filter_at(const Sampler *sampler, int64_t index, double position) {
    double distance = ((double)index - position) / sampler->stretch;
    return sampler->is_cubic ? cubic_weight(sampler->cubic_a, distance)
                             : greater(1 - fabs(distance), 0);
}

// What makes the weights at a position add up to 1.
static double normaliser(const Sampler *sampler, Cover cover, double position) {
    double total = 0;
    for (int64_t i = cover.first; i <= cover.last; i++)
        total += filter_at(sampler, i, position);
    return total == 0 || is_outside(sampler, position) ? 0 : 1 / total;
}

// In units of roundoff, before normalising. A stretched distance is rounded a few times more, and
// the sum that normalises once for each of its terms.
static double wide_roundings(const Sampler *sampler, int64_t index, double position) {
    double distance = ((double)index - position) / sampler->stretch;
    double own = sampler->is_cubic ? cubic_roundings(sampler->cubic_a, distance) : 0;
    if (!sampler->antialiases && !sampler->excludes_outside)
        return own;
    return own + 4 + (2 * sampler->radius + own) * fabs(filter_at(sampler, index, position));
}

// As sample(), for cubic and antialias.
static int64_t sample_widely(const Sampler *sampler, double position, Tap *taps) {
    double slack = slack_at(sampler, position);
    if (!(slack < 0.5) ||
        (is_outside(sampler, position) && fabs(clamp(sampler, position) - position) > slack))
        return sample(sampler, position, taps); // it is extrapolated, or too vague to say
    double at[3] = {position, position - slack, position + slack}, scales[3];
    int64_t end = sampler->axis.in - 1, count = 0;
    Cover cover = {(int64_t)ceil(at[1] - sampler->radius), (int64_t)floor(at[2] + sampler->radius)};
    if (sampler->excludes_outside)
        cover = (Cover){MAX(cover.first, 0), MIN(cover.last, end)};
    for (int i = 0; i < 3; i++)
        scales[i] = normaliser(sampler, cover, at[i]);
    double scale = greater(fabs(scales[0]), greater(fabs(scales[1]), fabs(scales[2])));
    for (int64_t i = cover.first; i <= cover.last; i++) {
        double weight = filter_at(sampler, i, at[0]) * scales[0];
        double error = sampler->narrow + sampler->unit * wide_roundings(sampler, i, position);
        taps[count++] =
            (Tap){MIN(MAX(i, 0), end), weight, filter_at(sampler, i, at[1]) * scales[1] - weight,
                  filter_at(sampler, i, at[2]) * scales[2] - weight, error * scale};
    }
    double outside = is_outside(sampler, position);
    if (is_outside(sampler, at[1]) || is_outside(sampler, at[2]))
        taps[count++] = (Tap){TAP_OUTSIDE, outside, is_outside(sampler, at[1]) - outside,
                              is_outside(sampler, at[2]) - outside, sampler->narrow};
    return count;
}

static AxisTaps taps_of(Reference *reference, int number, const ResizeAxis *axis) {
    Sampler sampler = sampler_of(reference, axis);
    const Line *line = &sampler.line;
    int64_t most = MOST_TAPS + (sampler.is_wide ? (int64_t)(2 * sampler.radius) : 0);
    AxisTaps taps = {number, axis->in, axis->out,
                     REFERENCE_SCRATCH(reference, int64_t, axis->out + 1),
                     REFERENCE_SCRATCH(reference, Tap, axis->out * most)};
    taps.starts[0] = 0;
    for (int64_t i = 0; i < axis->out && !reference_expired(reference, most); i++) {
        double position = (line->step * (double)i + line->offset) / line->divisor;
        Tap *next = &taps.taps[taps.starts[i]];
        taps.starts[i + 1] =
            taps.starts[i] + (sampler.is_wide ? sample_widely(&sampler, position, next)
                                              : sample(&sampler, position, next));
    }
    return taps;
}

static bool has_one_sure_tap_each(const TapsRule *rule) {
    for (int i = 0; i < rule->count; i++) {
        const AxisTaps *axis = &rule->axes[i];
        if (axis->starts[axis->out] != axis->out)
            return false;
        for (int64_t t = 0; t < axis->out; t++)
            if (axis->taps[t].early != 0)
                return false;
    }
    return true;
}

static void list_copy(Move *move, const Reference *reference, Part elements, const void *context) {
    (void)reference, (void)context;
    move_copy(move, (Span){.to = elements.first, .count = elements.end - elements.first},
              elements.first);
}

// The offset in x after one more axis, of `length`, at which the output has the index `index`.
static int64_t descend(int64_t offset, int64_t length, const AxisTaps *taps, int64_t index) {
    int64_t source = taps ? taps->taps[index].index : index;
    return offset == FILLER || source == TAP_OUTSIDE ? FILLER : offset * length + source;
}

static void list_nearest(Move *move, const Reference *reference, Part elements,
                         const void *context) {
    const TapsRule *rule = context;
    const AxisTaps *taps[MAX_RANK] = {NULL};
    for (int i = 0; i < rule->count; i++)
        taps[rule->axes[i].axis] = &rule->axes[i];
    const int64_t *lengths = reference->in[0]->shape.sizes;
    Shape rows = reference->out[0]->shape;
    int last = --rows.rank;
    int64_t width = rows.sizes[last], index[MAX_RANK], from[TILE_SIZE];
    for (Span span = {.to = elements.first}; span.to < elements.end; span.to += span.count) {
        int64_t row = 0, column = span.to % width;
        shape_unflatten(&rows, span.to / width, index);
        for (int axis = 0; axis < last; axis++)
            row = descend(row, lengths[axis], taps[axis], index[axis]);
        span.count = MIN(MIN(width - column, elements.end - span.to), TILE_SIZE);
        for (int64_t i = 0; i < span.count; i++)
            from[i] = descend(row, lengths[last], taps[last], column + i);
        if (!move_gather(move, span, from))
            return;
    }
}

VECTORIZED static bool all_finite(const Tensor *tensor) {
    double values[TILE_SIZE];
    int64_t total = tensor_count(tensor), infinite = 0;
    for (int64_t first = 0; first < total; first += TILE_SIZE) {
        int64_t count = MIN(total - first, TILE_SIZE);
        dtype_load(tensor->dtype, tensor->data, first, count, values);
        for (int64_t i = 0; i < count; i++)
            infinite |= !is_finite(values[i]);
    }
    return !infinite;
}

// A kernel may interpolate along a spatial axis that keeps its size. That shows only where a weight
// of 0 meets NaN or infinity, or where the positions are too large to be exact.
static bool needs_pass(const ResizeAxis *axis, int number, bool interpolates, bool is_finite_data) {
    if (axis->numerator != axis->denominator || axis->start != 0 || axis->end != 1)
        return true;
    return interpolates &&
           ((number > 0 && !is_finite_data) || (number > 1 && axis->in > LONGEST_EXACT_AXIS));
}

void resize_reference(Reference *reference) {
    bool backward = reference->problem->backward;
    const Tensor *source = backward ? reference->dy[0] : reference->in[0];
    if (tensor_count(source) == 0) {
        reference_emit_zeros(reference, 0);
        return;
    }
    ResizeAxis axes[MAX_RANK];
    resize_axes(&(Inference){reference->attrs, reference->in, 1}, axes);
    TapsRule rule = {.outside = attrs_real(reference->attrs, "extrapolation_value"),
                     .interpolates = !attrs_text_is(reference->attrs, "mode", "nearest")};
    bool is_finite_data = !rule.interpolates || all_finite(source);
    // Even on an element, a cubic's weights can be inexact.
    bool is_cubic = attrs_text_is(reference->attrs, "mode", "cubic");
    for (int i = 0; i < source->shape.rank; i++)
        if ((is_cubic && i >= MIN(source->shape.rank - 2, 2)) ||
            needs_pass(&axes[i], i, rule.interpolates, is_finite_data))
            rule.axes[rule.count++] = taps_of(reference, i, &axes[i]);

    if (reference->has_expired)
        return;
    if (rule.count == 0)
        move_run(reference, &(MoveRule){list_copy, .uses_each_once = true});
    else if (!backward && !rule.interpolates && has_one_sure_tap_each(&rule))
        move_run(reference, &(MoveRule){list_nearest, &rule, .filler = rule.outside});
    else
        taps_run(reference, &rule);
}

double resize_scratch(const Problem *problem, int threads) {
    const Shape *x = &problem->in[0]->shape, *y = &problem_result(problem)->shape;
    // Data that are not finite can add passes, which shapes alone do not tell.
    int outermost = x->rank, passes = 0;
    double taps = 0;
    for (int axis = x->rank - 1; axis >= 0; axis--) {
        if (x->sizes[axis] == y->sizes[axis])
            continue;
        outermost = axis;
        passes++;
        taps += MOST_TAPS * (double)MAX(x->sizes[axis], y->sizes[axis]);
    }
    double in = (double)shape_product(x, outermost, x->rank),
           out = (double)shape_product(y, outermost, y->rank);
    double planes = (problem->backward ? out : in) + MAX(passes - 1, 0) * MAX(in, out);
    int arrays = attrs_text_is(problem->attrs, "mode", "nearest") ? 3 : 2;
    double count = (double)shape_product(x, 0, outermost);
    return sizeof(double) * arrays * planes * MIN(threads, count) +
           sizeof(Tap) * taps * (1 + problem->backward);
}
