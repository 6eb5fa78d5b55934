#include "operator/rows.h"
#include "operator/sum.h"
#include "ops/lrn/lrn.h"

// One channel's base = bias + weight * sum(x^2), and factor = base^-beta.
typedef struct Channel {
    double base, factor;
    double base_error, factor_error; // relative, or UNKNOWN
} Channel;

typedef struct Lrn {
    int64_t back, ahead; // how far a window reaches
    double weight, beta, bias;
    double rounding; // of one step
} Lrn;

enum { SCRATCH_ROWS = sizeof(Channel) / sizeof(double) };

static const Channel *find_factors(Reference *reference, const Lrn *lrn, const Row *row,
                                   double stored) {
    const Model *model = &reference->model;
    const double *x = row->in[0];
    Channel *channels = (Channel *)row->scratch;
    double carried = 0; // what a running sum has gathered, where one is declared
    for (int64_t c = 0; c < row->length; c++) {
        int64_t first = MAX(c - lrn->back, 0), last = MIN(c + lrn->ahead, row->length - 1);
        Sum squares = {0};
        for (int64_t j = first; j <= last && !reference_expired(reference, 0); j++)
            sum_add_product(&squares, x[j], x[j]);
        double base = lrn->bias + lrn->weight * squares.value;
        double size = fabs(lrn->bias) + fabs(lrn->weight) * squares.magnitude;
        // The sum may start from the bias.
        double error =
            (model->sum_unit * (double)squares.count + 4 * lrn->rounding + stored) * size;
        if (model->declared.algorithm == ALGORITHM_ONE_PASS)
            error += carried += 3 * model->sum_unit * size;

        Channel *channel = &channels[c];
        *channel = (Channel){base, pow(base, -lrn->beta)};
        if (is_finite(base)) {
            channel->base_error = error / (fabs(base) - error);
            channel->factor_error = expm1(fabs(lrn->beta) * channel->base_error) +
                                    lrn->rounding * (8 + 4 * fabs(lrn->beta * log(fabs(base))));
        }
        // Kernels take powers of 0.75 through the base's cube.
        if (fabs(base) <= error || squares.magnitude > model->sum_largest ||
            pow(size, greater(3, fabs(lrn->beta) + 1)) > model->largest)
            channel->factor_error = UNKNOWN;
    }
    return channels;
}

static void forward_row(Reference *reference, const Row *row, const void *context) {
    const Lrn *lrn = context;
    const Channel *channels = find_factors(reference, lrn, row, 0);
    for (int64_t c = 0; c < row->length; c++) {
        double error = channels[c].factor_error;
        row->value[c] = row->in[0][c] * channels[c].factor;
        row->bound[c] = error < 0 ? UNKNOWN : fabs(row->value[c]) * (error + 2 * lrn->rounding);
    }
}

// dx = dy * factor - 2 * weight * beta * x * sum(dy * y / base) over the windows that hold x. A
// kernel may use y and the base as they were stored.
static void backward_row(Reference *reference, const Row *row, const void *context) {
    const Lrn *lrn = context;
    const Model *model = &reference->model;
    const double *x = row->in[0], *dy = row->in[1];
    const Channel *channels = find_factors(reference, lrn, row, model->narrow);
    for (int64_t c = 0; c < row->length; c++) {
        int64_t first = MAX(c - lrn->ahead, 0), last = MIN(c + lrn->back, row->length - 1);
        Sum sum = {0};
        for (int64_t j = first; j <= last && !reference_expired(reference, 0); j++) {
            const Channel *channel = &channels[j];
            double slope = -2 * lrn->weight * lrn->beta * x[c] * dy[j] / channel->base;
            double term = slope * x[j] * channel->factor;
            double error = channel->factor_error + channel->base_error + 8 * lrn->rounding;
            double bound = fabs(term) * (error + model->narrow) + fabs(slope) * model->underflow;
            double reach = factor_reach(dy[j]) * factor_reach(x[j]) * factor_reach(x[c]) *
                           factor_reach(2 * lrn->beta * channel->factor) *
                           factor_reach(lrn->weight) * factor_reach(1 / channel->base);
            bool is_unknown = channel->factor_error < 0 || isinf(channel->base) ||
                              reach * (double)(last - first + 1) > model->largest;
            sum_add_estimate(&sum, within(term, is_unknown ? UNKNOWN : bound));
        }
        double own = dy[c] * channels[c].factor;
        sum_add_estimate(&sum,
                         within(own, fabs(own) * (channels[c].factor_error + 2 * lrn->rounding)));
        row->value[c] = sum.value;
        row->bound[c] = sum_estimate(reference, &sum, 0).below;
    }
}

void lrn_reference(Reference *reference) {
    const Tensor *x = reference->in[0],
                 *dy = reference->problem->backward ? reference->dy[0] : NULL;
    const Model *model = &reference->model;
    int64_t size = attrs_int(reference->attrs, "size"), channels = x->shape.sizes[1];
    Lrn lrn = {
        .back = MIN((size - 1) / 2, channels),
        .ahead = MIN(size / 2, channels),
        .weight = attrs_real(reference->attrs, "alpha") / (double)size,
        .beta = attrs_real(reference->attrs, "beta"),
        .bias = attrs_real(reference->attrs, "bias"),
        .rounding =
            model->unit + model->declared.intermediates + model_operand_error(model, x->dtype),
    };
    rows_run(reference, &(RowsRule){row_grid(&x->shape, 1, 2),
                                    {x, dy},
                                    0,
                                    dy ? backward_row : forward_row,
                                    &lrn,
                                    .scratch_rows = SCRATCH_ROWS});
}

double lrn_scratch(const Problem *problem, int threads) {
    const Shape *x = &problem->in[0]->shape;
    return rows_scratch(row_grid(x, 1, 2), 2 + SCRATCH_ROWS, threads);
}
