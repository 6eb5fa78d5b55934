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

typedef struct Denominator {
    double peak, value;
    double error; // relative
} Denominator;

// Leaves exp(x - peak) in the row's values, and the relative errors of those in its bounds.
static Denominator exponentiate(const Reference *reference, const Row *row) {
    const Model model = reference->model;
    const double *x = row->in[0];
    double *exps = row->value, *errors = row->bound, peak = -INFINITY;
    for (int64_t i = 0; i < row->length; i++)
        peak = greater(x[i], peak);
    for (int64_t i = 0; i < row->length; i++)
        exps[i] = exp(x[i] - peak);

    Sum total = {0};
    double inherited = 0, operand_error = model_operand_error(&model, reference->in[0]->dtype);
    for (int64_t i = 0; i < row->length; i++) {
        sum_add_sized(&total, exps[i], exps[i]);
        errors[i] =
            exp_error(x[i] - peak, model.unit) + (exps[i] > 0 ? operand_error * fabs(x[i]) : 0);
        inherited += exps[i] * errors[i];
    }
    double adding = sum_rounding_of_sizes(&model, &total, exps, reference->in[0]->is_random);
    return (Denominator){peak, total.value, (inherited + adding) / total.value};
}

static void probabilities(Reference *reference, const Row *row, void *context) {
    (void)context;
    const Model model = reference->model;
    Denominator total = exponentiate(reference, row);
    double *p = row->value, *bound = row->bound;
    double shared = total.error + 2 * model.unit + 2 * model.narrow;
    for (int64_t i = 0; i < row->length; i++) {
        p[i] /= total.value;
        bound[i] = p[i] * (bound[i] + shared) + model.underflow;
    }
}

// A kernel may subtract peak + log(total) in one step, and may have stored the total or its log.
static void log_probabilities(Reference *reference, const Row *row, void *context) {
    (void)context;
    const Model model = reference->model;
    Denominator total = exponentiate(reference, row);
    double log_total = log(total.value), stage = model.declared.intermediates;
    double operand_error = model_operand_error(&model, reference->in[0]->dtype);
    double shared = total.error + model.unit * (4 * log_total + 2 * fabs(total.peak) + 128) +
                    model.narrow * (1 + log_total);
    for (int64_t i = 0; i < row->length; i++) {
        double x = row->in[0][i], z = x - total.peak;
        row->value[i] = z - log_total;
        row->bound[i] = shared + (model.unit + stage) * fabs(z) + model.unit * fabs(z - log_total) +
                        operand_error * fabs(x);
    }
}

// dx = dy - exp(y) * sum(dy). A kernel may use y as it was stored.
static void log_gradient(Reference *reference, const Row *row, void *context) {
    log_probabilities(reference, row, context);
    const Model *model = &reference->model;
    const double *dy = row->in[1];
    Sum sum = {0};
    for (int64_t i = 0; i < row->length; i++)
        sum_add(&sum, dy[i]);
    Estimate total = sum_estimate(reference, &sum, 0);
    double rounding = 2 * model->unit + 2 * model->declared.intermediates;
    double operand_error = model_operand_error(model, reference->dy[0]->dtype);
    double total_error = total.below + operand_error * sum.magnitude;
    for (int64_t i = 0; i < row->length; i++) {
        double y = row->value[i], p = exp(y), p_error = model->flush;
        if (is_finite(y)) {
            double y_error = row->bound[i] + (model->unit + model->narrow) * fabs(y);
            p_error += exp(y + y_error) - p + p * exp_error(y, model->unit);
        }
        double bound = (p_error + rounding * p) * fabs(total.value) + (p + p_error) * total_error +
                       (rounding + operand_error) * fabs(dy[i]);
        row->bound[i] = estimate_is_unknown(total) || isinf(total.value) ? UNKNOWN : bound;
        row->value[i] = dy[i] - p * total.value;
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

static void run(Reference *reference, void (*compute)(Reference *, const Row *, void *)) {
    const Tensor *dy = reference->problem->backward ? reference->dy[0] : NULL;
    rows_run(reference,
             &(RowsRule){grid_of(reference->problem), {reference->in[0], dy}, 0, compute});
}

void softmax_reference(Reference *reference) {
    run(reference, reference->problem->backward ? gradient : probabilities);
}

void log_softmax_reference(Reference *reference) {
    run(reference, reference->problem->backward ? log_gradient : log_probabilities);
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
