#include "operator/infer.h"
#include "operator/rows.h"
#include "operator/sum.h"
#include "ops/softmax/softmax.h"
#include "tensor/fill.h"

static RowGrid grid_of(const Problem *problem) {
    const Shape *shape = &problem->in[0]->shape;
    int axis = axis_from_front(attrs_int(problem->attrs, "axis"), shape->rank);
    return row_grid(shape, axis, axis + 1);
}

// The relative error of exp(z). Where the limit applies, exp(z) is 0 in every type.
static inline double exp_error(double z, double unit) {
    return (6 + 5 * lesser(fabs(z), 1000)) * unit;
}

// The relative error of the denominator, whose terms are `exps` with the relative errors `errors`.
static double denominator_error(const Reference *reference, const Sum *total, const double *exps,
                                const double *errors) {
    const Model *model = &reference->model;
    double inherited = 0, absorbed = 0, negligible = 2 * model->sum_unit * total->value;
    for (int64_t i = 0; i < total->count; i++) {
        inherited += exps[i] * errors[i];
        absorbed += exps[i] < negligible ? exps[i] : 0;
    }
    // Terms too small to change a partial sum are all lost, which is no random error.
    double adding = sum_rounding(model, total, 0);
    if (reference->in[0]->is_random)
        adding = lesser(sum_rounding(model, total, SUM_RANDOM) + absorbed, adding);
    return (inherited + adding) / total->value;
}

static void probabilities(Reference *reference, const Row *row, void *context) {
    (void)context;
    const Model model = reference->model;
    const double *x = row->in[0];
    double *p = row->value, *bound = row->bound, peak = -INFINITY;
    for (int64_t i = 0; i < row->length; i++)
        peak = greater(x[i], peak);
    for (int64_t i = 0; i < row->length; i++)
        p[i] = exp(x[i] - peak);

    Sum total = {0};
    double operand_error = model_operand_error(&model, reference->in[0]->dtype);
    for (int64_t i = 0; i < row->length; i++) {
        sum_add_sized(&total, p[i], p[i]);
        bound[i] = exp_error(x[i] - peak, model.unit) + (p[i] > 0 ? operand_error * fabs(x[i]) : 0);
    }
    double shared =
        denominator_error(reference, &total, p, bound) + 2 * model.unit + 2 * model.narrow;
    for (int64_t i = 0; i < row->length; i++) {
        p[i] /= total.value;
        bound[i] = p[i] * (bound[i] + shared) + model.underflow;
    }
}

// dx = p * (dy - mean), with the mean of dy under p. A kernel may use p as it was stored.
static void gradient(Reference *reference, const Row *row, void *context) {
    probabilities(reference, row, context);
    const Model *model = &reference->model;
    const double *dy = row->in[1];
    double *p = row->value, *p_error = row->bound;
    Sum weighted = {0};
    for (int64_t i = 0; i < row->length; i++) {
        p_error[i] += model->narrow * p[i] + model->underflow + model->flush;
        sum_add_estimate(&weighted, estimate_scale(within(p[i], p_error[i]), dy[i]));
        if (isinf(dy[i]))
            sum_set_unknown(&weighted);
    }
    Estimate mean = sum_estimate(reference, &weighted, 0);
    double rounding = 3 * model->unit + model->declared.intermediates;
    for (int64_t i = 0; i < row->length; i++) {
        double gap = dy[i] - mean.value, size = fabs(dy[i]) + fabs(mean.value);
        double bound =
            p_error[i] * fabs(gap) + (p[i] + p_error[i]) * (mean.below + rounding * size);
        row->bound[i] = estimate_is_unknown(mean) || size > model->largest ? UNKNOWN : bound;
        row->value[i] = p[i] * gap;
    }
}

void softmax_forward(Reference *reference) {
    rows_run(reference,
             &(RowsRule){grid_of(reference->problem), {reference->in[0]}, 0, probabilities});
}

void softmax_backward(Reference *reference) {
    rows_run(reference,
             &(RowsRule){
                 grid_of(reference->problem), {reference->in[0], reference->dy[0]}, 0, gradient});
}

// How a row is reworked: its shift, and what its last element gains, in units of how far from zero
// exp() overflows. A spike also gains enough to hold about half of the row's weight.
typedef struct RowKind {
    double shift;
    bool has_spike;
    double spike;
} RowKind;

static const RowKind row_kinds[] = {
    {1, true, 0},  {-1, false, 0}, {0, true, 0}, {0, false, 0},
    {-1, true, 0}, {1, false, 0},  {0, true, 1}, {0, false, 0},
};

// Shifts expose a kernel that subtracts no maximum, or one that starts from 0; spikes expose a tail
// that the sum or the maximum leaves out.
void softmax_expose(const Problem *problem, int slot, uint64_t key) {
    Tensor *x = problem->in[slot];
    RowGrid grid = grid_of(problem);
    int64_t total = tensor_count(x);
    if (total == 0)
        return;
    double far = x->dtype == OPSPEC_F64 ? 768 : 112;
    double side = fill_random_bits(key, 0) % 2 ? far : -far;
    double log_length = 0.625 * (64 - __builtin_clzll((uint64_t)grid.length));

    double values[TILE_SIZE];
    int64_t first_row = 0, position = 0, column = 0;
    for (int64_t first = 0; first < total; first += TILE_SIZE) {
        int64_t count = MIN(total - first, TILE_SIZE);
        dtype_load(x->dtype, x->data, first, count, values);
        for (int64_t i = 0; i < count; i++) {
            const RowKind *kind = &row_kinds[(uint64_t)(first_row + column) % LENGTH(row_kinds)];
            bool is_last = position == grid.length - 1;
            if (is_last && kind->has_spike)
                values[i] = values[i] / 4 + log_length + kind->spike * far;
            values[i] += kind->shift * side;
            if (++column < grid.inner)
                continue;
            column = 0;
            position = is_last ? 0 : position + 1;
            first_row += is_last ? grid.inner : 0;
        }
        dtype_store(x->dtype, x->data, first, count, values);
    }
    // Far from zero, a narrow type has few values left.
    x->is_random = x->is_random && dtype_info(x->dtype)->precision >= FLT_MANT_DIG;
}
