// Data that use the whole range of a conversion, and land on its ties.
#include "operator/rework.h"
#include "ops/conversion/conversion.h"
#include "tensor/fill.h"

// Of every width up to the type's.
static void fill_wide_integers(const Problem *problem, Tensor *x, uint64_t key, Part elements) {
    (void)problem;
    int bits = dtype_bits(x->dtype);
    for (int64_t i = elements.first; i < elements.end; i++) {
        uint64_t dice = fill_random_bits(~key, (uint64_t)i);
        int dropped = dice_roll(&dice, 2) ? 0 : dice_roll(&dice, bits);
        int64_t value = (int64_t)fill_random_bits(key, (uint64_t)i) >> (64 - bits + dropped);
        dtype_store_integers(x->dtype, x->data, i, 1, &value);
    }
}

// These three take the target's DtypeInfo.
static double for_real_type(double x, uint64_t dice, const void *context) {
    const DtypeInfo *to = context;
    int lowest = MAX(to->min_exponent - to->precision, -100),
        highest = MIN(ilogb(to->highest), 100);
    if (dice_roll(&dice, 4) == 0)
        x = ldexp(x, lowest + dice_roll(&dice, highest - lowest + 2));
    x = to->lowest > 0 ? fabs(x) : x;
    return dice_roll(&dice, 4) == 0 ? tie_near(to->dtype, x) : x;
}

// Well within the range, so that no rounding of x to its own type leaves it.
static double for_integer_type(double x, uint64_t dice, const void *context) {
    const DtypeInfo *to = context;
    x = ldexp(to->lowest < 0 ? x : fabs(x), dice_roll(&dice, dtype_bits(to->dtype)));
    return fmod(dice_roll(&dice, 4) == 0 ? rint(2 * x) / 2 : x, 0.8 * to->highest);
}

static double for_bool(double x, uint64_t dice, const void *context) {
    (void)context;
    return dice_roll(&dice, 2) ? x : 0;
}

void cast_expose(const Problem *problem, int slot, uint64_t key) {
    Tensor *x = problem->in[slot];
    const DtypeInfo *to = dtype_info(problem->out[0]->dtype);
    if (x->dtype & DTYPES_INTEGER)
        rework_items(problem, x, key, tensor_count(x), fill_wide_integers);
    else if (x->dtype != OPSPEC_BOOL && to->dtype == OPSPEC_BOOL)
        rework(x, key, for_bool, to);
    else if (x->dtype != OPSPEC_BOOL)
        rework(x, key, to->precision ? for_real_type : for_integer_type, to);
}

// The power of two with which standard normal values fill the type, and a few saturate.
static double usual_scale(Dtype quantized) {
    return ldexp(1, -MIN(ilogb(dtype_info(quantized)->highest), 13));
}

// These two take the quantized type.
static double often_on_a_tie(double x, uint64_t dice, const void *context) {
    Dtype dtype = *(const Dtype *)context;
    double scale = usual_scale(dtype);
    return dice_roll(&dice, 4) == 0 ? scale * tie_near(dtype, x / scale) : x;
}

static double as_scale(double x, uint64_t dice, const void *context) {
    return usual_scale(*(const Dtype *)context) * (dice_roll(&dice, 2) ? 1 : 0.75 + fabs(x));
}

static void expose_scaling(Tensor *tensor, int slot, uint64_t key, Dtype quantized) {
    if (slot == SCALE) {
        // A scale of 8 bits or fewer cannot be small, so it stays near 1.
        Dtype range = tensor->dtype & DTYPES_MINIFLOAT & ~OPSPEC_F8E8M0 ? OPSPEC_BOOL : quantized;
        rework(tensor, key, as_scale, &range);
    } else if (quantized & (DTYPES_MINIFLOAT | OPSPEC_I32)) {
        memset(tensor->data, 0, tensor_bytes(tensor)); // ONNX has no other zero point for these
    }
}

// Of several scales, the first gives exact ties, and its odd zero point shows which is done first:
// the rounding or the adding.
static void pair_ties_with_odd_zero(Tensor *tensor, int slot, Dtype quantized) {
    if (tensor_count(tensor) < 2 || (tensor->dtype | quantized) & (DTYPES_MINIFLOAT | OPSPEC_I32))
        return;
    tensor_set(tensor, 0,
               slot == SCALE ? usual_scale(quantized)
                             : (double)((int64_t)tensor_get(tensor, 0) | 1));
}

void quantize_expose(const Problem *problem, int slot, uint64_t key) {
    Dtype quantized = problem->out[0]->dtype;
    if (slot == X)
        rework(problem->in[X], key, often_on_a_tie, &quantized);
    else
        expose_scaling(problem->in[slot], slot, key, quantized);
    if (slot != X)
        pair_ties_with_odd_zero(problem->in[slot], slot, quantized);
}

void dequantize_expose(const Problem *problem, int slot, uint64_t key) {
    Tensor *x = problem->in[X];
    if (slot != X)
        expose_scaling(problem->in[slot], slot, key, x->dtype);
    else if (x->dtype & DTYPES_INTEGER)
        rework_items(problem, x, key, tensor_count(x), fill_wide_integers);
    else
        rework(x, key, for_real_type, dtype_info(x->dtype));
}
