// The rows of each norm, and their means and variances with bounds.
#include "operator/infer.h"
#include "ops/norm/norm.h"

static bool is_op(const Problem *problem, const char *name) {
    return strcmp(problem->op->name, name) == 0;
}

// A vector of channels, repeated `outer` times with each value `inner` times.
static Broadcast along_channels(const Tensor *tensor, int64_t outer, int64_t inner) {
    return (Broadcast){tensor, 3, {inner, tensor ? tensor_count(tensor) : 0, outer}, {0, 1, 0}};
}

static void lay_out_channels(const Problem *problem, Norm *norm) {
    Shape shape = problem->in[NORM_X]->shape;
    if (shape.rank == 1)
        shape = (Shape){2, {shape.sizes[0], 1}};
    int64_t outer = shape.sizes[0], channels = shape.sizes[1];
    int64_t inner = shape_product(&shape, 2, shape.rank);
    if (is_op(problem, "batch_norm")) {
        norm->grid = row_grid_across(&shape, 1);
        norm->is_running = true;
        norm->is_given = !attrs_int(problem->attrs, "training_mode");
        inner *= outer;
        outer = 1;
    } else {
        const Attr *given = opspec_find(problem->attrs, "num_groups");
        int64_t groups = given && channels ? given->ints[0] : MAX(channels, 1);
        norm->grid = (RowGrid){outer * groups, channels / groups * inner, 1, 1};
    }
    norm->scale = along_channels(problem->in[NORM_SCALE], outer, inner);
    norm->bias = along_channels(problem->in[NORM_BIAS], outer, inner);
}

Norm norm_of(const Problem *problem) {
    Norm norm = {.is_centred = !is_op(problem, "rms_norm"),
                 .epsilon = attrs_real(problem->attrs, "epsilon")};
    const Attr *axis = opspec_find(problem->attrs, "axis");
    if (axis) {
        const Shape *shape = &problem->in[NORM_X]->shape;
        norm.grid = row_grid(shape, axis_from_front(axis->ints[0], shape->rank), shape->rank);
        norm.scale = broadcast_to(problem->in[NORM_SCALE], shape);
        // ONNX defines these two so. A formula's steps have roundings of their own.
        Dtype dtype = problem->in[NORM_X]->dtype;
        if (dtype & (OPSPEC_F16 | OPSPEC_BF16) && !problem->stands_for) {
            norm.cast_unit = dtype_roundoff(dtype);
            norm.cast_smallest = dtype_spacing(dtype, 0) / (2 * norm.cast_unit);
        }
        if (norm.is_centred && problem->in[NORM_BIAS])
            norm.bias = broadcast_to(problem->in[NORM_BIAS], shape);
    } else {
        lay_out_channels(problem, &norm);
    }
    norm.length = norm.grid.length * norm.grid.run;
    return norm;
}

// Roundings cancel only while a row has many values, and partial sums are fine enough to see them.
static bool is_varied(const Reference *reference, const Statistics *found, const Sum *values) {
    const Tensor *x = reference->in[NORM_X];
    double mean = values->value / (double)values->count, offset = mean - found->mean;
    double spread = sqrt(greater(found->variance - offset * offset, 0));
    return x->is_random && spread >= 32 * dtype_spacing(x->dtype, fabs(mean) + spread) &&
           spread > reference->model.sum_unit * values->magnitude;
}

// The mean of the squares less the square of the mean.
static double one_pass_error(const Model *model, const Statistics *found, int64_t count,
                             int traits) {
    double square = found->variance + found->mean * found->mean, total = square * (double)count;
    if (total > model->sum_largest)
        return INFINITY;
    // The sum of the fourth powers is that of normal data, or more.
    Sum sum = {total, total, 3 * square * total, .count = count};
    return sum_rounding(model, &sum, traits) / (double)count + 4 * model->unit * square +
           2 * fabs(found->mean) * found->mean_error;
}

// Zeros at the front of a row leave a sum, and the state of Welford's method, exactly as they were.
// What rounds is the rest of the row, and the merging of lanes or threads, which these allow for.
enum { FEWEST_ZEROS = 256, MERGES_OF_SQUARES = 64, MERGES_OF_MEANS = 8 };

static void narrow_after_zeros(const Reference *reference, const Row *row, Sum values, Sum squares,
                               Statistics *found) {
    const Model *model = &reference->model;
    const double *x = row->in[0], *deviations = row->value;
    int64_t zeros = 0;
    while (zeros < row->length && x[zeros] == 0)
        zeros++;
    if (zeros < FEWEST_ZEROS || found->mean != 0 || model->sum_unit > model->unit)
        return;
    values.count = squares.count = row->length - zeros;
    double count = (double)row->length, peak = 0;
    for (int64_t i = zeros; i < row->length; i++)
        peak = greater(peak, fabs(x[i]));
    double mean_error =
        sum_rounding(model, &values, 0) / count + MERGES_OF_MEANS * model->unit * peak;
    double adding = sum_rounding_of_sizes(model, &squares, deviations + zeros,
                                          reference->in[NORM_X]->is_random);
    found->mean_error = lesser(mean_error + model->flush, found->mean_error);
    found->variance_error =
        lesser(adding / count + MERGES_OF_SQUARES * model->unit * found->variance +
                   mean_error * mean_error + model->flush,
               found->variance_error);
}

static Statistics measure(const Reference *reference, const Norm *norm, const Row *row) {
    const Model *model = &reference->model;
    const double *x = row->in[0];
    double count = (double)row->length, *deviations = row->value;
    Statistics found = {0};
    Sum values = {0}, squares = {0};
    for (int64_t i = 0; i < row->length; i++) {
        sum_add(&values, x[i]);
        found.has_infinity |= isinf(x[i]);
    }
    found.mean = norm->is_centred ? values.value / count : 0;
    for (int64_t i = 0; i < row->length; i++) {
        deviations[i] = (x[i] - found.mean) * (x[i] - found.mean);
        sum_add_product(&squares, x[i] - found.mean, x[i] - found.mean);
    }
    found.variance = squares.value / count;
    found.is_unknown = 4 * squares.magnitude > model->sum_largest ||
                       (norm->is_centred && values.magnitude > model->sum_largest);
    if (!is_finite(found.variance))
        return found;

    bool is_random = is_varied(reference, &found, &values);
    int traits = is_random ? SUM_RANDOM : 0;
    double stage = model->unit + model->declared.intermediates, spread = sqrt(found.variance);
    double operand = model_operand_error(model, reference->in[NORM_X]->dtype);
    double blur = operand * (fabs(found.mean) + spread);
    if (norm->is_centred)
        found.mean_error = sum_rounding(model, &values, traits) / count + blur +
                           (model->unit + stage) * fabs(found.mean) + model->flush;

    // Welford's method takes each deviation from a mean that is still on its way.
    double drift = blur + found.mean_error * (is_random ? lesser(4 / sqrt(count), 1) : 1);
    found.variance_error = sum_rounding_of_sizes(model, &squares, deviations, is_random) / count +
                           (3 * model->unit + 3 * stage) * found.variance + 2 * spread * drift +
                           found.mean_error * found.mean_error + model->flush +
                           (model->declared.intermediates > 0 ? model->underflow : 0);
    if (operand == 0 && model->declared.intermediates == 0)
        narrow_after_zeros(reference, row, values, squares, &found);
    if (norm->is_centred && model->declared.algorithm == ALGORITHM_ONE_PASS)
        found.variance_error += one_pass_error(model, &found, row->length, traits);
    return found;
}

static Statistics look_up(const Reference *reference, int64_t channel) {
    const Tensor *mean = reference->in[NORM_MEAN], *var = reference->in[NORM_VAR];
    Statistics found = {tensor_get(mean, channel), .variance = tensor_get(var, channel)};
    found.mean_error = model_operand_error(&reference->model, mean->dtype) * fabs(found.mean);
    found.variance_error =
        model_operand_error(&reference->model, var->dtype) * fabs(found.variance);
    found.is_unknown = isinf(found.mean);
    return found;
}

Statistics norm_statistics(Reference *reference, const Norm *norm, const Row *row, double stored) {
    const Model *model = &reference->model;
    Statistics found =
        norm->is_given ? look_up(reference, row->index) : measure(reference, norm, row);
    double padded = found.variance + norm->epsilon;
    found.rstd = 1 / sqrt(padded);
    if (!is_finite(padded))
        return found;

    // Only the difference of two sums can fall below zero.
    bool may_be_negative = norm->is_given || model->declared.algorithm == ALGORITHM_ONE_PASS;
    double error =
        may_be_negative ? found.variance_error : lesser(found.variance_error, found.variance);
    double slip = model->unit * fabs(norm->epsilon) + model->flush;
    double lowest = padded - error - slip, highest = padded + found.variance_error + slip;
    found.is_unknown |= !(lowest > 0) && highest >= 0;
    found.rstd_error = greater(sqrt(padded / lowest) - 1, 1 - sqrt(padded / highest)) +
                       6 * model->unit + 2 * model->declared.intermediates + stored;
    found.mean_error += stored * fabs(found.mean);
    if (stored > 0) {
        found.mean_error += norm->is_centred ? model->underflow : 0;
        found.rstd_error += model->underflow / found.rstd;
    }
    return found;
}
