#include "operator/infer.h"
#include "ops/conversion/conversion.h"

// What a floating-point type makes of a value. `saturates` counts for 8-bit types alone.
static double narrowed(Dtype to, double value, bool saturates) {
    double highest = dtype_info(to)->highest;
    if (saturates && to & DTYPES_MINIFLOAT && fabs(value) > highest)
        return copysign(highest, value);
    return to == OPSPEC_F8E4M3FN && dtype_lacks(to, value) ? NAN : dtype_round(to, value);
}

// Both are right, and so is all between them.
static Estimate either(double usual, double other) {
    if (usual == other || (isnan(usual) && isnan(other)))
        return exactly(usual);
    if (!is_finite(usual - other))
        return within(usual, UNKNOWN);
    return between(usual, lesser(usual, other), greater(usual, other));
}

// --- cast ---

typedef struct Cast {
    Reference *reference;
    Dtype to;
    bool saturates;
    const char *round_mode;
} Cast;

static Estimate to_power_of_two(const Cast *cast, double value) {
    const DtypeInfo *info = dtype_info(cast->to);
    if (isnan(value) || signbit(value))
        return within(NAN, isnan(value) ? 0 : UNKNOWN);
    int exponent;
    double fraction = frexp(lesser(value, DBL_MAX), &exponent);
    bool goes_up = cast->round_mode[0] == 'u' ? fraction > 0.5
                                              : cast->round_mode[0] == 'n' && fraction >= 0.75;
    double power = value == 0 ? 0 : ldexp(goes_up ? 1 : 0.5, exponent);
    if (cast->saturates || (value >= info->lowest && value <= info->highest))
        return exactly(dtype_round(cast->to, power));
    // ONNX's table has NaN. Its reference implementation rounds first, and saturates below.
    return within(NAN, power <= info->highest ? UNKNOWN : 0);
}

static Estimate to_real(const Cast *cast, double value) {
    if (cast->to == OPSPEC_F8E8M0)
        return to_power_of_two(cast, value);
    if (cast->to == OPSPEC_F4E2M1 && isnan(value))
        return within(-0.0, UNKNOWN);
    return exactly(narrowed(cast->to, value, cast->saturates));
}

// An exact result must not gain the allowance for flushing, which would pass other subnormals.
static void put(Reference *reference, int64_t index, Estimate y) {
    if (y.below == 0 && y.above == 0)
        reference_emit(reference, (Tile){0, index, 1, &y.value});
    else
        reference_put(reference, 0, index, y);
}

// A kernel may go through f32 on its way to a narrower type, and so round twice.
static void put_real(const Cast *cast, int64_t index, double value) {
    Estimate y = to_real(cast, value);
    if (dtype_info(cast->to)->precision < FLT_MANT_DIG && y.below == 0 && (float)value != value)
        y = either(y.value, to_real(cast, (float)value).value);
    put(cast->reference, index, y);
}

// Out of range the result is undefined; most kernels wrap. ONNX's text has 4-bit integers round
// to nearest, while its reference implementation truncates them like the others.
static void put_truncated(const Cast *cast, int64_t index, double value) {
    const DtypeInfo *info = dtype_info(cast->to);
    double whole = trunc(value), other = cast->to & DTYPES_4_BIT ? rint(value) : whole;
    bool fits = lesser(whole, other) >= info->lowest && greater(whole, other) < info->highest + 1;
    int64_t bits = fits && whole > 0              ? (int64_t)(uint64_t)whole
                   : fits || fabs(whole) < 0x1p63 ? (int64_t)whole
                                                  : 0;
    if (fits && other == whole) {
        reference_emit_integers(cast->reference, (Tile){0, index, 1, .integers = &bits}, cast->to);
        return;
    }
    int64_t stored;
    double wrapped;
    dtype_store_integers(cast->to, &stored, 0, 1, &bits);
    dtype_load(cast->to, &stored, 0, 1, &wrapped);
    put(cast->reference, index, fits ? either(whole, other) : within(wrapped, UNKNOWN));
}

// An f64 that any narrower type rounds as it would the integer: dropped bits leave the last one
// set.
static double without_rounding(int64_t bits, bool is_unsigned) {
    bool is_negative = bits < 0 && !is_unsigned;
    uint64_t size = is_negative ? -(uint64_t)bits : (uint64_t)bits, dropped = size % 0x800;
    if (size >> DBL_MANT_DIG && dropped)
        size = (size - dropped) | 0x800;
    return is_negative ? -(double)size : (double)size;
}

static void cast_tile(const Cast *cast, const Tensor *x, int64_t first, int64_t count) {
    double values[TILE_SIZE];
    int64_t integers[TILE_SIZE];
    bool is_whole = dtype_is_whole(x->dtype);
    if (is_whole)
        dtype_load_integers(x->dtype, x->data, first, count, integers);
    if (is_whole && dtype_is_whole(cast->to)) {
        reference_emit_integers(cast->reference, (Tile){0, first, count, .integers = integers},
                                cast->to);
        return;
    }
    dtype_load(x->dtype, x->data, first, count, values);
    for (int64_t i = 0; i < count; i++) {
        if (is_whole && cast->to != OPSPEC_F64)
            values[i] = without_rounding(integers[i], x->dtype == OPSPEC_U64);
        if (cast->to == OPSPEC_BOOL)
            put(cast->reference, first + i, exactly(values[i] != 0));
        else
            (dtype_is_whole(cast->to) ? put_truncated : put_real)(cast, first + i, values[i]);
    }
}

void cast_forward(Reference *reference) {
    Cast cast = {reference, reference->out[0]->dtype, attrs_int(reference->attrs, "saturate"),
                 attrs_text(reference->attrs, "round_mode")};
    int64_t total = tensor_count(reference->in[X]);
    for (int64_t first = 0; first < total && !reference_expired(reference, TILE_SIZE);
         first += TILE_SIZE)
        cast_tile(&cast, reference->in[X], first, MIN(total - first, TILE_SIZE));
}

// --- quantize_linear and dequantize_linear ---

typedef struct Scaling {
    const Model *model;
    Dtype from, to;
    Dtype arithmetic; // the type that ONNX divides or multiplies in; f32 or better is right too
    bool saturates;
    double scale, zero_point; // of the element at hand
} Scaling;

static Estimate hull(Estimate a, Estimate b) {
    if (estimate_is_unknown(a) || estimate_is_unknown(b))
        return within(a.value, UNKNOWN);
    return (Estimate){a.value, greater(a.below, b.below), greater(a.above, b.above)};
}

static double quantized(const Scaling *scaling, double steps) {
    if (dtype_is_whole(scaling->to))
        return dtype_round(scaling->to, rint(steps) + scaling->zero_point);
    return narrowed(scaling->to, steps + scaling->zero_point, scaling->saturates);
}

// A kernel may multiply by the scale's reciprocal, which is exact only for a power of two, and may
// add the zero point before it rounds. That must not move an exact tie.
static double quotient_error(const Scaling *scaling, double x, double steps) {
    int exponent;
    double unit = scaling->model->unit;
    bool is_exact =
        fabs(frexp(scaling->scale, &exponent)) == 0.5 && (unit < FLT_EPSILON / 2 || (float)x == x);
    bool is_tie = is_exact && dtype_is_whole(scaling->to) && steps - floor(steps) == 0.5;
    double sum = scaling->zero_point == 0 || is_tie ? 0 : fabs(steps + scaling->zero_point);
    return is_finite(steps) ? unit * ((is_exact ? 0 : 4 * fabs(steps)) + sum) : 0;
}

static Estimate quantize(const Scaling *scaling, double x) {
    Dtype type = scaling->arithmetic;
    double steps = x / scaling->scale, error = quotient_error(scaling, x, steps);
    double y = quantized(
        scaling, dtype_round(type, dtype_round(type, x) / dtype_round(type, scaling->scale)));
    if (isnan(steps) && !isnan(y))
        return within(y, UNKNOWN); // the type has no NaN
    return hull(either(y, quantized(scaling, steps - error)),
                either(y, quantized(scaling, steps + error)));
}

// A factor that the type cannot hold must stay wider, since the product may well fit.
static double as_factor(Dtype type, double value) {
    double rounded = dtype_round(type, value);
    return is_finite(rounded) ? rounded : value;
}

static Estimate dequantize(const Scaling *scaling, double x) {
    Dtype type = scaling->arithmetic;
    double steps = x - scaling->zero_point, y = steps * scaling->scale;
    double operands = model_operand_error(scaling->model, scaling->from) *
                      (fabs(x) + fabs(scaling->zero_point)) * fabs(scaling->scale);
    Estimate wide = within(y, 2 * scaling->model->unit * fabs(y) + operands);
    return hull(wide, either(y, as_factor(type, steps) * as_factor(type, scaling->scale)));
}

// x as [outer, length, inner], and where each of its positions finds its scale.
typedef struct Blocks {
    int64_t length, inner;
    int64_t size;                   // of a block, along the axis
    int64_t outer_step, block_step; // in the scale
    int64_t inner_step;
} Blocks;

static Blocks blocks_of(const Reference *reference) {
    const Shape *shape = &reference->in[X]->shape, *scale = &reference->in[SCALE]->shape;
    if (is_single(reference->in[SCALE]))
        return (Blocks){1, shape_count(shape), 1};
    int axis = axis_from_front(attrs_int(reference->attrs, "axis"), shape->rank);
    int64_t size = attrs_int(reference->attrs, "block_size");
    int64_t length = shape->sizes[axis], inner = shape_product(shape, axis + 1, shape->rank);
    if (size == 0)
        return (Blocks){length, inner, 1, .block_step = 1};
    return (Blocks){length, inner, size, scale->sizes[axis] * inner, inner, 1};
}

static void scale_all(Reference *reference, Scaling scaling,
                      Estimate (*convert)(const Scaling *, double)) {
    const Tensor *x = reference->in[X], *zero_point = reference->in[ZERO_POINT];
    Blocks blocks = blocks_of(reference);
    scaling.model = &reference->model;
    scaling.from = x->dtype;
    scaling.to = reference->out[0]->dtype;
    for (int64_t row = 0, rows = tensor_count(x) / blocks.inner; row < rows; row++) {
        int64_t start = row / blocks.length * blocks.outer_step +
                        row % blocks.length / blocks.size * blocks.block_step;
        for (int64_t i = 0; i < blocks.inner; i++) {
            if (reference_expired(reference, 1))
                return;
            if (i == 0 || blocks.inner_step) {
                scaling.scale = tensor_get(reference->in[SCALE], start + i);
                scaling.zero_point = zero_point ? tensor_get(zero_point, start + i) : 0;
            }
            int64_t index = row * blocks.inner + i;
            reference_put(reference, 0, index, convert(&scaling, tensor_get(x, index)));
        }
    }
}

void quantize_forward(Reference *reference) {
    Dtype named = dtype_attr(reference->attrs, "precision"), scale = reference->in[SCALE]->dtype;
    Dtype usual = scale & DTYPES_FLOAT ? scale : OPSPEC_F32;
    Scaling scaling = {.arithmetic = named ? named : usual,
                       .saturates = attrs_int(reference->attrs, "saturate")};
    scale_all(reference, scaling, quantize);
}

void dequantize_forward(Reference *reference) {
    scale_all(reference, (Scaling){.arithmetic = reference->out[0]->dtype}, dequantize);
}
