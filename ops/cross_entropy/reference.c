#include "operator/arrays.h"
#include "operator/indices.h"
#include "operator/split.h"
#include "operator/sum.h"
#include "ops/cross_entropy/cross_entropy.h"
#include "ops/softmax/softmax.h"

typedef struct Loss {
    int64_t rows, columns, ignored;
    double smoothing;
    bool is_reduced;
    double divisor; // the rows that count in a mean, or else 1

    // Going forward, for each row.
    Estimate *losses;
    bool *may_be_nan;
} Loss;

static Loss loss_of(const Reference *reference) {
    const Shape *shape = &reference->in[LOGITS]->shape;
    Loss loss = {shape->sizes[0],
                 shape->sizes[1],
                 attrs_int(reference->attrs, "ignore_index"),
                 attrs_real(reference->attrs, "label_smoothing"),
                 !attrs_text_is(reference->attrs, "reduction", "none"),
                 1};
    if (attrs_text_is(reference->attrs, "reduction", "mean")) {
        loss.divisor = 0;
        for (int64_t row = 0; row < loss.rows; row++)
            loss.divisor += index_at(reference->in[TARGET], row) != loss.ignored;
    }
    return loss;
}

// One row's softmax, as softmax_exponentiate() leaves it.
typedef struct Softmax {
    Row row;
    double *logits;
    Denominator total;
    double log_total;
    double log_error; // that all of its log-probabilities share, as in `log_softmax`
} Softmax;

static Softmax softmax_new(Reference *reference, int64_t columns) {
    double *memory = REFERENCE_SCRATCH(reference, double, 3 * columns);
    return (Softmax){{.length = columns,
                      .in = {memory},
                      .value = memory + columns,
                      .bound = memory + 2 * columns},
                     memory};
}

static void softmax_take_row(const Reference *reference, int64_t row, Softmax *softmax) {
    const Model *model = &reference->model;
    const Tensor *logits = reference->in[LOGITS];
    int64_t columns = softmax->row.length;
    dtype_load(logits->dtype, logits->data, row * columns, columns, softmax->logits);
    Denominator total = softmax->total = softmax_exponentiate(reference, &softmax->row);
    double log_total = softmax->log_total = log(total.value);
    double operand_error = model_operand_error(model, logits->dtype);
    softmax->log_error = total.error + model->unit * (4 * log_total + 2 * fabs(total.peak) + 8) +
                         (operand_error + model->declared.intermediates) * fabs(total.peak) +
                         model->narrow * (1 + log_total);
}

// The mean of -log p over a row. A kernel may add up the logits or the log-probabilities.
static Estimate mean_surprise(const Reference *reference, const Softmax *softmax, double lse) {
    int64_t count = softmax->row.length;
    Sum logits = {0}, surprises = {0};
    for (int64_t i = 0; i < count; i++) {
        sum_add(&logits, softmax->logits[i]);
        sum_add(&surprises, lse - softmax->logits[i]);
    }
    const Model *model = &reference->model;
    int traits = reference->in[LOGITS]->is_random ? SUM_RANDOM : 0;
    double bound =
        greater(sum_rounding(model, &logits, traits), sum_rounding(model, &surprises, traits));
    bool may_overflow = greater(logits.magnitude, surprises.magnitude) > model->sum_largest;
    return within(surprises.value / (double)count, may_overflow ? UNKNOWN : bound / (double)count);
}

// A kernel may store a log-probability, and a row's loss, in the narrow type.
static Estimate row_loss(const Reference *reference, const Loss *loss, const Softmax *softmax,
                         int64_t target) {
    const Model *model = &reference->model;
    double peak = softmax->total.peak, smoothing = loss->smoothing;
    Estimate result = exactly(softmax->log_total + (peak - softmax->logits[target]));
    double rounding = 4 * model->unit + model->narrow + model->declared.intermediates +
                      model_operand_error(model, reference->in[LOGITS]->dtype);
    if (smoothing > 0) {
        double lse = peak + softmax->log_total;
        Estimate mean = estimate_scale(mean_surprise(reference, softmax, lse), smoothing);
        result = within((1 - smoothing) * result.value + mean.value,
                        mean.below + model->unit * (4 * fabs(lse) + fabs(result.value)));
        rounding += 4 * model->unit + 4 * model->declared.intermediates;
    }
    return estimate_widen(result, softmax->log_error + rounding * fabs(result.value));
}

static void find_losses(Reference *reference, Part rows, const void *context) {
    const Loss *loss = context;
    Softmax softmax = softmax_new(reference, loss->columns);
    for (int64_t row = rows.first; row < rows.end; row++) {
        if (reference_expired(reference, loss->columns))
            return;
        int64_t target = index_at(reference->in[TARGET], row);
        softmax_take_row(reference, row, &softmax);
        if (target != loss->ignored)
            loss->losses[row] = row_loss(reference, loss, &softmax, target);
        else // some kernels ignore a row by multiplying it by 0
            loss->may_be_nan[row] = !is_finite(array_sum(softmax.logits, loss->columns));
    }
}

static void emit(Reference *reference, int64_t scalar, Estimate y, bool may_be_nan) {
    reference_emit(reference,
                   (Tile){0, scalar, 1, &y.value, &y.below, &y.below, .allows_nan = may_be_nan});
}

void cross_entropy_forward(Reference *reference) {
    const Model *model = &reference->model;
    Loss loss = loss_of(reference);
    loss.losses = ARENA_NEW(reference->arena, Estimate, loss.rows);
    loss.may_be_nan = ARENA_NEW(reference->arena, bool, loss.rows);
    if (loss.rows > 0)
        reference_split(reference, loss.rows, loss.columns, find_losses, &loss);
    if (reference->has_expired)
        return;
    if (!loss.is_reduced) {
        for (int64_t row = 0; row < loss.rows; row++)
            emit(reference, row, loss.losses[row], loss.may_be_nan[row]);
        return;
    }
    if (loss.divisor == 0) {
        reference_put_zero_or_nan(reference, 0, 0);
        return;
    }
    Sum sum = {0};
    bool may_be_nan = false;
    for (int64_t row = 0; row < loss.rows; row++) {
        sum_add_estimate(&sum, loss.losses[row]);
        may_be_nan |= loss.may_be_nan[row];
    }
    reference->is_random = reference->in[LOGITS]->is_random;
    Estimate y = estimate_scale(sum_estimate(reference, &sum, 0), 1 / loss.divisor);
    // Each row's share of a mean may underflow.
    double storing = (2 * model->unit + 2 * model->declared.intermediates) * fabs(y.value) +
                     (double)loss.rows * model->underflow;
    emit(reference, 0, estimate_widen(y, storing), may_be_nan);
}

// Leaves (p - q) * dy / divisor in the row, where q is the smoothed target. A kernel may take p
// from a stored log-probability, and may store the gradient before dy scales it.
VECTORIZED static void row_gradient(const Model *model, const Loss *loss, const Softmax *softmax,
                                    int64_t target, double dy) {
    const double *logits = softmax->logits, lse = softmax->total.peak + softmax->log_total;
    double *restrict value = softmax->row.value, *restrict bound = softmax->row.bound;
    const double scale = dy / loss->divisor, narrow = model->narrow, total = softmax->total.value;
    const double even = loss->smoothing / (double)loss->columns, rest = 1 - loss->smoothing;
    const double rounding = 6 * model->unit + narrow + 4 * model->declared.intermediates;
    const double underflow = (model->underflow + model->flush) * (2 + 2 * fabs(dy));
    const double shared = softmax->log_error, own = narrow + 2 * model->unit;
    for (int64_t i = 0, count = loss->columns; i < count; i++) {
        double p = value[i] / total, q = even + (i == target ? rest : 0);
        double log_error = bound[i] + shared + own * lesser(fabs(logits[i] - lse), 1000);
        double p_error = p * log_error * (1 + log_error);
        value[i] = (p - q) * scale;
        bound[i] =
            (p_error + rounding * (p + q)) * fabs(scale) + narrow * fabs(value[i]) + underflow;
    }
}

static void emit_gradients(Reference *reference, Part rows, const void *context) {
    const Loss *loss = context;
    Softmax softmax = softmax_new(reference, loss->columns);
    for (int64_t row = rows.first; row < rows.end; row++) {
        if (reference_expired(reference, loss->columns))
            return;
        int64_t target = index_at(reference->in[TARGET], row), first = row * loss->columns;
        double dy = tensor_get(reference->dy[0], loss->is_reduced ? 0 : row);
        double *value = softmax.row.value, *bound = softmax.row.bound;
        softmax_take_row(reference, row, &softmax);
        if (target != loss->ignored) {
            row_gradient(&reference->model, loss, &softmax, target, dy);
            for (int64_t i = 0; isinf(dy) && i < loss->columns; i++)
                bound[i] = UNKNOWN;
            reference_emit(reference, (Tile){0, first, loss->columns, value, bound, bound});
        } else if (is_finite(softmax.total.value * dy / loss->divisor)) {
            memset(value, 0, (size_t)loss->columns * sizeof *value);
            reference_emit(reference, (Tile){0, first, loss->columns, value});
        } else {
            for (int64_t i = 0; i < loss->columns; i++)
                reference_put_zero_or_nan(reference, 0, first + i);
        }
    }
}

void cross_entropy_backward(Reference *reference) {
    Loss loss = loss_of(reference);
    reference_split(reference, loss.rows, loss.columns, emit_gradients, &loss);
}
