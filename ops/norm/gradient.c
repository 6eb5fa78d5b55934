// With g = dy * scale and z = (x - mean) * rstd: dx = rstd * (g - mean(g) - z * mean(g * z)).
//
// Kernels often expand z, and sum g * x and g apart. So wherever z is rounded, what counts is its
// `size`, rstd * (abs(x) + abs(mean)). Where z may be cast to the type of x, so may its gradient g.
#include "operator/scratch.h"
#include "ops/norm/norm.h"

// One element of dscale. An error of a row's statistics moves all the row's terms together.
typedef struct ScaleSum {
    Sum sum;
    double drift, drift_squares; // over the rows
} ScaleSum;

typedef struct Backward {
    Norm norm;
    Statistics *found; // of each row; NULL if each row has parameters of its own
    ScaleSum *dscale;
    Sum *dbias;
    double rounding; // of the few steps that make one term
    double largest;
} Backward;

static inline double size_of(const Statistics *found, double x) {
    return found->rstd * (fabs(x) + fabs(found->mean));
}

// Some or all of a row. `start` counts row by row.
typedef struct Piece {
    int64_t start, length;
    const double *x, *dy;
    const Statistics *found;
} Piece;

// Adds the terms from `first` up to `end` of a piece.
static void add_scale_terms(const Backward *backward, const Piece *piece, int64_t first,
                            int64_t end, ScaleSum *to) {
    const Statistics *found = piece->found;
    const double *x = piece->x, *dy = piece->dy;
    double plain = 0, weighted = 0, size = 0, cast = 0;
    for (int64_t i = first; i < end; i++) {
        double term = dy[i] * (x[i] - found->mean) * found->rstd;
        double term_size = fabs(dy[i]) * size_of(found, x[i]);
        sum_add_sized(&to->sum, term, is_finite(term) ? term_size : 0);
        plain += dy[i];
        weighted += term;
        size += term_size;
        double z = (x[i] - found->mean) * found->rstd;
        cast += fabs(dy[i]) * norm_cast_error(&backward->norm, z, backward->rounding * fabs(z));
        if (isinf(dy[i]) || isinf(x[i]))
            sum_set_unknown(&to->sum);
    }
    double drift = fabs(plain) * found->rstd * found->mean_error * (1 + found->rstd_error) +
                   fabs(weighted) * found->rstd_error + cast;
    to->drift += drift;
    to->drift_squares += drift * drift;
    if (found->is_unknown || size / lesser(found->rstd, 1) > backward->largest)
        sum_set_unknown(&to->sum);
    else if (is_finite(size))
        to->sum.below = to->sum.above = to->sum.below + backward->rounding * size;
}

static void add_to_scale(const Backward *backward, const Piece *piece) {
    for (int64_t i = 0; i < piece->length;) {
        Stretch stretch =
            broadcast_stretch(&backward->norm.scale, piece->start + i, piece->length - i);
        int64_t share = stretch.step ? 1 : stretch.count;
        for (int64_t j = 0; j < stretch.count; j += share, i += share)
            add_scale_terms(backward, piece, i, i + share, &backward->dscale[stretch.source + j]);
    }
}

static void add_to_bias(const Backward *backward, const Piece *piece) {
    for (int64_t i = 0; backward->norm.bias.tensor && i < piece->length;) {
        Stretch stretch =
            broadcast_stretch(&backward->norm.bias, piece->start + i, piece->length - i);
        for (int64_t j = 0; j < stretch.count; j++, i++)
            sum_add(&backward->dbias[stretch.source + j * stretch.step], piece->dy[i]);
    }
}

// A second pass, for a parameter that rows share. Such rows lie one after another.
typedef struct Summing {
    const Backward *backward;
    Bands bands;
    void (*add)(const Backward *backward, const Piece *piece);
} Summing;

static void sum_bands(Reference *reference, Part some, const void *context) {
    const Summing *summing = context;
    const Tensor *x = reference->in[NORM_X], *dy = reference->dy[0];
    int64_t length = summing->backward->norm.length;
    double *xs = REFERENCE_SCRATCH(reference, double, 2 * length), *dys = xs + length;
    for (Part run = {0}; bands_next(&summing->bands, some, &run);) {
        for (Piece piece = {run.first, 0, xs, dys}; piece.start < run.end;
             piece.start += piece.length) {
            piece.length = MIN(run.end - piece.start, length - piece.start % length);
            piece.found = &summing->backward->found[piece.start / length];
            if (reference_expired(reference, piece.length))
                return;
            dtype_load(x->dtype, x->data, piece.start, piece.length, xs);
            dtype_load(dy->dtype, dy->data, piece.start, piece.length, dys);
            summing->add(summing->backward, &piece);
        }
    }
}

static void sum_parameter(Reference *reference, const Backward *backward,
                          const Broadcast *parameter,
                          void (*add)(const Backward *backward, const Piece *piece)) {
    if (!backward->found || !parameter->tensor || reference->has_expired)
        return;
    Summing summing = {backward, bands_of(parameter), add};
    reference_split(reference, summing.bands.count, summing.bands.size, sum_bands, &summing);
}

// mean(g) and mean(g * z), which are 0 where the statistics do not depend on x.
typedef struct Pulls {
    Estimate shift, stretch;
} Pulls;

static Estimate mean_of(Reference *reference, const Sum *sum, double rounding) {
    Estimate total = sum_estimate(reference, sum, 0);
    return estimate_scale(estimate_widen(total, rounding * sum->magnitude), 1 / (double)sum->count);
}

static Pulls find_pulls(Reference *reference, const Backward *backward, const Statistics *found,
                        const Row *row) {
    if (backward->norm.is_given)
        return (Pulls){exactly(0), exactly(0)};
    const double *x = row->in[0], *dy = row->in[1], *scale = row->scratch;
    Sum plain = {0}, weighted = {0};
    double reach = 0, plain_cast = 0, weighted_cast = 0;
    for (int64_t i = 0; i < row->length; i++) {
        double g = dy[i] * scale[i], term = g * (x[i] - found->mean) * found->rstd;
        double cast = norm_cast_error(&backward->norm, g, backward->rounding * fabs(g));
        plain_cast += cast / (double)row->length;
        weighted_cast += cast * fabs(x[i] - found->mean) * found->rstd / (double)row->length;
        sum_add(&plain, g);
        sum_add_sized(&weighted, term, is_finite(term) ? fabs(g) * size_of(found, x[i]) : 0);
        reach += factor_reach(dy[i]) * factor_reach(scale[i]) *
                 factor_reach(fabs(x[i]) + fabs(found->mean));
    }
    if (reach * pow(factor_reach(found->rstd), 3) * (double)row->length > backward->largest)
        sum_set_unknown(&weighted);
    Pulls pulls = {exactly(0), mean_of(reference, &weighted, backward->rounding)};
    if (backward->norm.is_centred)
        pulls.shift = estimate_widen(mean_of(reference, &plain, backward->rounding), plain_cast);
    double drift = fabs(pulls.shift.value) * found->rstd * found->mean_error +
                   fabs(pulls.stretch.value) * found->rstd_error + weighted_cast;
    // The cube of rstd may underflow.
    drift += fabs(pulls.stretch.value) * lesser(reference->model.flush / pow(found->rstd, 3), 1);
    if (is_finite(drift))
        pulls.stretch = estimate_widen(pulls.stretch, drift * (1 + found->rstd_error));
    return pulls;
}

static void backward_row(Reference *reference, const Row *row, const void *context) {
    const Backward *backward = context;
    const Model *model = &reference->model;
    const double *x = row->in[0], *dy = row->in[1], *scale = row->scratch;
    broadcast_load(&backward->norm.scale, row->index * row->length, row->length, row->scratch);
    Statistics found = norm_statistics(reference, &backward->norm, row, model->narrow);
    if (backward->found) {
        backward->found[row->index] = found;
    } else {
        Piece piece = {row->index * row->length, row->length, x, dy, &found};
        add_to_scale(backward, &piece);
        add_to_bias(backward, &piece);
    }

    Pulls pulls = find_pulls(reference, backward, &found, row);
    double shift = pulls.shift.value, stretch = pulls.stretch.value;
    double rstd_high = found.rstd * (1 + found.rstd_error);
    double rounding = 2 * backward->rounding + 4 * model->unit;
    bool is_given = backward->norm.is_given;
    bool is_unknown =
        found.is_unknown || estimate_is_unknown(pulls.shift) || estimate_is_unknown(pulls.stretch);
    for (int64_t i = 0; i < row->length; i++) {
        double g = dy[i] * scale[i], z = 0, z_error = 0, size = 0;
        if (!is_given) {
            z = (x[i] - found.mean) * found.rstd;
            z_error = rstd_high * found.mean_error + fabs(z) * found.rstd_error;
            size = size_of(&found, x[i]);
        }
        double reach = fabs(g) + fabs(shift) + size * fabs(stretch);
        double error = pulls.shift.below + (fabs(z) + z_error) * pulls.stretch.below +
                       z_error * fabs(stretch) + rounding * reach + model->flush +
                       norm_cast_error(&backward->norm, g, backward->rounding * fabs(g));
        row->value[i] = found.rstd * (g - shift - z * stretch);
        row->bound[i] = rstd_high * error + fabs(row->value[i]) * found.rstd_error;
        double product = factor_reach(dy[i]) * factor_reach(scale[i]);
        if (is_unknown || greater(reach, product) * factor_reach(found.rstd) > model->largest)
            row->bound[i] = UNKNOWN;
    }
}

static void emit_scale(Reference *reference, const Backward *backward) {
    for (int64_t i = 0; i < tensor_count(reference->in[NORM_SCALE]); i++) {
        const ScaleSum *total = &backward->dscale[i];
        double drift = total->drift;
        if (reference->is_random)
            drift = lesser(4 * sqrt(total->drift_squares), drift);
        Estimate estimate = sum_estimate(reference, &total->sum, 0);
        reference_put(reference, NORM_SCALE, i,
                      estimate.below < 0 ? estimate : estimate_widen(estimate, drift));
    }
}

void norm_backward(Reference *reference) {
    Model *model = &reference->model;
    model_compute_in(model, opspec_find(reference->attrs, "stash_type"));
    const Tensor *x = reference->in[NORM_X], *scale = reference->in[NORM_SCALE];
    const Tensor *dy = reference->dy[0];
    reference->is_random = x->is_random && dy->is_random;

    Backward backward = {norm_of(reference->problem)};
    const Tensor *bias = backward.norm.bias.tensor;
    if (!backward.norm.is_running && tensor_count(x) > 0)
        backward.found = REFERENCE_SCRATCH(reference, Statistics, backward.norm.grid.outer);
    backward.largest = model->largest;
    backward.dscale = ARENA_NEW(reference->arena, ScaleSum, tensor_count(scale));
    backward.dbias = ARENA_NEW(reference->arena, Sum, bias ? tensor_count(bias) : 0);
    backward.rounding =
        3 * model->unit + model->declared.intermediates + model_operand_error(model, x->dtype) +
        model_operand_error(model, dy->dtype) + model_operand_error(model, scale->dtype);
    rows_run(reference,
             &(RowsRule){
                 backward.norm.grid, {x, dy}, NORM_X, backward_row, &backward, .scratch_rows = 1});
    sum_parameter(reference, &backward, &backward.norm.scale, add_to_scale);
    sum_parameter(reference, &backward, &backward.norm.bias, add_to_bias);
    emit_scale(reference, &backward);
    if (bias)
        sums_emit(reference, NORM_BIAS, 0, tensor_count(bias), backward.dbias);
}

double norm_scratch(const Problem *problem, int threads) {
    RowGrid grid = norm_of(problem).grid;
    if (problem->backward)
        return rows_scratch(grid, 3, threads) + sizeof(Statistics) * (double)grid.outer +
               sizeof(ScaleSum) * scratch_scalars(problem->out + 1, problem->out_count - 1);
    return rows_scratch(grid, 3 + (norm_of(problem).cast_unit > 0), threads) +
           sizeof(Estimate) * scratch_scalars(problem->out + 1, problem->out_count - 1);
}
