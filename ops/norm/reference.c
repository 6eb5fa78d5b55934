#include "ops/norm/norm.h"

// The running statistic in input `slot`, after a batch whose own is `fresh`.
static Estimate run_on(const Reference *reference, int slot, int64_t channel, Estimate fresh) {
    const Model *model = &reference->model;
    double old = tensor_get(reference->in[slot], channel);
    if (!attrs_int(reference->attrs, "training_mode"))
        return exactly(old);
    // A kernel may round the momentum before or after it takes it from 1, and may store each part.
    double momentum = attrs_real(reference->attrs, "momentum");
    double kept = old * momentum, added = fresh.value * (1 - momentum);
    double bound =
        fresh.below * fabs(1 - momentum) + 2 * model->unit * (fabs(old) + fabs(fresh.value)) +
        (3 * model->unit + 2 * model->declared.intermediates) * (fabs(kept) + fabs(added));
    return within(kept + added, fresh.below < 0 || isinf(old) ? UNKNOWN : bound);
}

static void summarise(const Reference *reference, const Norm *norm, const Statistics *found,
                      const Row *row) {
    bool is_unknown = found->is_unknown || found->has_infinity;
    Estimate mean = within(found->mean, is_unknown ? UNKNOWN : found->mean_error);
    if (norm->is_running) {
        Estimate variance = within(found->variance, is_unknown ? UNKNOWN : found->variance_error);
        row->summaries[0] = run_on(reference, NORM_MEAN, row->index, mean);
        row->summaries[1] = run_on(reference, NORM_VAR, row->index, variance);
    } else {
        row->summaries[0] = mean;
        row->summaries[1] =
            within(found->rstd, is_unknown ? UNKNOWN : found->rstd * found->rstd_error);
    }
}

// A kernel may fold the statistics and parameters into a * x + b, which cancels.
VECTORIZED static void normalise(const Statistics *found, const Row *row, double rounding,
                                 double largest) {
    const double *x = row->in[0], *scale = row->scratch, *bias = scale + row->length;
    double *restrict y = row->value, *restrict bound = row->bound;
    const Statistics s = *found;
    for (int64_t i = 0; i < row->length; i++) {
        double gain = fabs(scale[i]) * s.rstd, size = fabs(x[i]) + fabs(s.mean);
        double error =
            gain * (s.mean_error * (1 + s.rstd_error) + fabs(x[i] - s.mean) * s.rstd_error) +
            rounding * (gain * size + fabs(bias[i]));
        double reach = greater(gain, s.rstd) * greater(is_finite(size) ? size : 1, 1);
        bool overflows = (reach > largest) | ((size > largest) & is_finite(size));
        y[i] = (x[i] - s.mean) * s.rstd * scale[i] + bias[i];
        bound[i] = s.is_unknown | overflows ? UNKNOWN : error;
    }
}

// The interval grows only to the side that the cast rounds to, so errors to the other still show.
VECTORIZED static void allow_cast(Norm norm, Statistics s, const Row *row, double rounding) {
    const double *x = row->in[0], *scale = row->scratch;
    double *restrict below = row->bound, *restrict above = row->above;
    for (int64_t i = 0; i < row->length; i++) {
        double z = (x[i] - s.mean) * s.rstd, size = fabs(x[i]) + fabs(s.mean);
        double error =
            s.rstd * (s.mean_error * (1 + s.rstd_error) + rounding * size) + fabs(z) * s.rstd_error;
        double gain = lesser(fabs(scale[i]), DBL_MAX), signed_z = scale[i] < 0 ? -z : z;
        above[i] = below[i] + gain * norm_cast_rise(&norm, signed_z, error);
        below[i] += gain * norm_cast_rise(&norm, -signed_z, error);
    }
}

static void forward_row(Reference *reference, const Row *row, const void *context) {
    const Norm *norm = context;
    double *scale = row->scratch, *bias = scale + row->length;
    const Model *model = &reference->model;
    broadcast_load(&norm->scale, row->index * row->length, row->length, scale);
    if (norm->bias.tensor)
        broadcast_load(&norm->bias, row->index * row->length, row->length, bias);
    else
        memset(bias, 0, (size_t)row->length * sizeof *bias);
    Statistics found = norm_statistics(reference, norm, row, 0);
    double rounding = 4 * model->unit + 3 * model->declared.intermediates +
                      model_operand_error(model, reference->in[NORM_X]->dtype) +
                      model_operand_error(model, reference->in[NORM_SCALE]->dtype);
    normalise(&found, row, rounding, model->largest);
    // A stage that underflows is off by a fixed amount, which the scale then multiplies.
    double tiny = model->flush + (model->declared.intermediates > 0 ? model->underflow : 0);
    for (int64_t i = 0; i < row->length; i++)
        row->bound[i] += tiny * (1 + lesser(fabs(scale[i]) * (1 + found.rstd), DBL_MAX));
    if (norm->cast_unit > 0)
        allow_cast(*norm, found, row, rounding);
    summarise(reference, norm, &found, row);
}

void norm_forward(Reference *reference) {
    model_compute_in(&reference->model, opspec_find(reference->attrs, "stash_type"));
    Norm norm = norm_of(reference->problem);
    rows_run(reference, &(RowsRule){norm.grid,
                                    {reference->in[NORM_X]},
                                    0,
                                    forward_row,
                                    &norm,
                                    reference->problem->out_count - 1,
                                    .scratch_rows = 2,
                                    .has_above = norm.cast_unit > 0});
}
