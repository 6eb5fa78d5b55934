#include "operator/model.h"

#include "operator/operator.h"

enum { DTYPES_WIDE = OPSPEC_F64 | OPSPEC_C128 };

static Dtype dtypes_of(Tensor *const *tensors, int count) {
    Dtype dtypes = 0;
    for (int i = 0; i < count; i++)
        dtypes |= tensors[i] ? tensors[i]->dtype : 0;
    return dtypes;
}

// A declared type is known only by its roundoff. Of the narrow ones, f16 alone has a short range.
static bool is_f16(double roundoff) {
    return roundoff == dtype_roundoff(OPSPEC_F16);
}

static void allow_narrow(Model *model, Dtype inputs) {
    for (int i = 0; i < dtype_count; i++) {
        const DtypeInfo *info = &dtype_table[i];
        if (!(info->dtype & inputs) || info->precision == 0 || info->precision >= FLT_MANT_DIG)
            continue;
        // Nothing computes in 8 bits: such inputs are widened to 16 at least.
        Dtype held = info->dtype & DTYPES_MINIFLOAT ? OPSPEC_BF16 : info->dtype;
        model->narrow = greater(model->narrow, dtype_roundoff(held));
        model->underflow = greater(model->underflow, dtype_spacing(held, 0) / 2);
    }
    model->narrow = greater(model->narrow, model->declared.intermediates);
    if (is_f16(model->declared.intermediates))
        model->underflow = greater(model->underflow, dtype_spacing(OPSPEC_F16, 0) / 2);
}

static void allow_sums(Model *model) {
    model->sum_unit = greater(model->unit, model->declared.accumulate);
    model->sum_largest = model->largest;
    if (is_f16(model->declared.accumulate)) {
        model->sum_underflow = dtype_spacing(OPSPEC_F16, 0) / 2;
        model->sum_largest = dtype_info(OPSPEC_F16)->highest;
    }
}

// A kernel may start a sum from what a step or `write: add` adds, which need not be whole.
bool sums_can_be_exact(const Problem *problem, const Precision *precision) {
    for (const Attr *attr = problem->attrs; attr; attr = attr->next)
        if (attr->kind == OPSPEC_ATTR_REAL && attr->count && attr->reals[0] != 1)
            return false;
    for (int i = 0; i < problem->out_count; i++)
        if (problem->write_add[i])
            return false;
    return problem->op->adds_products && !problem->step_count && precision->operands == 0 &&
           precision->intermediates == 0 && precision->algorithm == ALGORITHM_PLAIN;
}

VECTORIZED static bool is_whole(const Tensor *tensor) {
    enum { BATCH = 256 };
    double values[BATCH];
    for (int64_t first = 0, scalars = tensor_scalars(tensor); first < scalars; first += BATCH) {
        int64_t count = MIN(BATCH, scalars - first);
        dtype_load(tensor->dtype, tensor->data, first, count, values);
        int64_t others = 0;
        for (int64_t i = 0; i < count; i++)
            others += !(fabs(values[i]) <= 0x1p24) | (values[i] != rint(values[i]));
        if (others)
            return false;
    }
    return true;
}

static bool all_whole(Tensor *const *tensors, int count) {
    for (int i = 0; i < count; i++)
        if (tensors[i] && !is_whole(tensors[i]))
            return false;
    return true;
}

Model model_for(const Problem *problem, const Precision *precision) {
    Dtype inputs =
        dtypes_of(problem->in, problem->in_count) | dtypes_of(problem->dy, problem->dy_count);
    Dtype floats = (inputs | dtypes_of(problem->out, problem->out_count)) &
                   ~(Dtype)(DTYPES_INTEGER | OPSPEC_BOOL);
    bool is_wide = (inputs & DTYPES_WIDE) && !(floats & ~(Dtype)DTYPES_WIDE);

    Model model = is_wide ? (Model){.unit = 0x1p-52, .flush = 0x1p-1020, .largest = DBL_MAX}
                          : (Model){.unit = 0x1p-24, .flush = 0x1p-124, .largest = FLT_MAX};
    model.declared = *precision;
    allow_narrow(&model, inputs);
    allow_sums(&model);
    if (sums_can_be_exact(problem, precision) && all_whole(problem->in, problem->in_count) &&
        all_whole(problem->dy, problem->dy_count))
        model.exact_sums = 1 / model.sum_unit;
    return model;
}

double model_operand_error(const Model *model, Dtype dtype) {
    const DtypeInfo *info = dtype_info(dtype);
    bool fits = info->precision ? dtype_roundoff(dtype) >= model->unit / 2
                                : info->highest * model->unit <= 1;
    return greater(fits ? 0 : model->unit, 2 * model->declared.operands);
}

void model_compute_in(Model *model, const Attr *type) {
    Dtype dtype = type ? dtype_parse(type->text) : 0;
    if (!dtype || dtype_roundoff(dtype) <= model->unit)
        return;
    model->unit = dtype_roundoff(dtype);
    model->flush = greater(0x1p-124, dtype_spacing(dtype, 0));
    model->largest = dtype_info(dtype)->highest;
    model->sum_unit = greater(model->sum_unit, model->unit);
    model->sum_largest = lesser(model->sum_largest, model->largest);
}
