#include "operator/arrays.h"
#include "operator/infer.h"
#include "operator/rows.h"
#include "operator/sum.h"
#include "ops/softmax/softmax.h"

RowGrid softmax_grid(const Problem *problem) {
    const Shape *shape = &problem->in[0]->shape;
    int axis = axis_from_front(attrs_int(problem->attrs, "axis"), shape->rank);
    return row_grid(shape, axis, axis + 1);
}

VECTORIZED Denominator softmax_exponentiate(const Reference *reference, const Row *row) {
    const Model model = reference->model;
    const double *x = row->in[0], peak = array_peak(x, row->length);
    double *restrict exps = row->value, *restrict errors = row->bound;
    array_exp(x, peak, row->length, model_is_f64(&model), exps);

    double operand_error = model_operand_error(&model, reference->in[0]->dtype);
    for (int64_t i = 0; i < row->length; i++)
        errors[i] =
            stored_exp_error(&model, x[i] - peak) + (exps[i] > 0 ? operand_error * fabs(x[i]) : 0);
    Sum total = sum_of_sizes(exps, row->length);
    double inherited = array_dot(exps, errors, row->length);
    double adding = sum_rounding_of_sizes(&model, &total, exps, reference->in[0]->is_random);
    adding += (double)row->length * model_underflow_of(&model, model.declared.table);
    return (Denominator){peak, total.value, (inherited + adding) / total.value};
}

VECTORIZED static void probabilities(Reference *reference, const Row *row, const void *context) {
    (void)context;
    const Model model = reference->model;
    Denominator total = softmax_exponentiate(reference, row);
    double *p = row->value, *bound = row->bound;
    double shared = total.error + 2 * model.unit + 2 * model.narrow;
    // Fused kernels go backward from a stored log-sum-exp, whose rounding scales the whole row.
    if (reference->problem->serves_gradient)
        shared += 2 * model.unit * finite_magnitude(total.peak);
    double underflow = model.underflow + model_underflow_of(&model, model.declared.table);
    for (int64_t i = 0; i < row->length; i++) {
        p[i] /= total.value;
        bound[i] = p[i] * (bound[i] + shared) + underflow;
    }
}

// A kernel may subtract peak + log(total) in one step, and may have stored the total or its log.
VECTORIZED static void log_probabilities(Reference *reference, const Row *row,
                                         const void *context) {
    (void)context;
    const Model model = reference->model;
    Denominator total = softmax_exponentiate(reference, row);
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
static void log_gradient(Reference *reference, const Row *row, const void *context) {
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
static void gradient(Reference *reference, const Row *row, const void *context) {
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
    // In attention, that mean is usually taken from the stored output of the next step.
    for (int64_t i = 0; model->is_step && i < row->length; i++)
        mean.below = greater(mean.below, 2 * model->narrow * finite_magnitude(dy[i]));
    double rounding = 3 * model->unit + model->declared.intermediates;
    for (int64_t i = 0; i < row->length; i++) {
        double gap = dy[i] - mean.value, size = fabs(dy[i]) + fabs(mean.value);
        double bound =
            p_error[i] * fabs(gap) + (p[i] + p_error[i]) * (mean.below + rounding * size);
        row->bound[i] = estimate_is_unknown(mean) || size > model->largest ? UNKNOWN : bound;
        row->value[i] = p[i] * gap;
    }
}

static void run(Reference *reference, void (*compute)(Reference *, const Row *, const void *)) {
    const Tensor *dy = reference->problem->backward ? reference->dy[0] : NULL;
    rows_run(reference,
             &(RowsRule){softmax_grid(reference->problem), {reference->in[0], dy}, 0, compute});
}

void softmax_reference(Reference *reference) {
    run(reference, reference->problem->backward ? gradient : probabilities);
}

void log_softmax_reference(Reference *reference) {
    run(reference, reference->problem->backward ? log_gradient : log_probabilities);
}

double softmax_scratch(const Problem *problem, int threads) {
    return rows_scratch(softmax_grid(problem), 1 + problem->backward, threads);
}
