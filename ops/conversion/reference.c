// `cast`. The other two operators are in scaling.c.
#include "operator/split.h"
#include "ops/conversion/conversion.h"
#include "ops/conversion/narrowing.h"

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

static void cast_part(Reference *reference, Part elements, const void *context) {
    (void)context;
    Cast cast = {reference, reference->out[0]->dtype, attrs_int(reference->attrs, "saturate"),
                 attrs_text(reference->attrs, "round_mode")};
    for (int64_t first = elements.first;
         first < elements.end && !reference_expired(reference, TILE_SIZE); first += TILE_SIZE)
        cast_tile(&cast, reference->in[X], first, MIN(elements.end - first, TILE_SIZE));
}

void cast_forward(Reference *reference) {
    reference_split(reference, tensor_count(reference->in[X]), 1, cast_part, NULL);
}
