// One axis at a time.
#include "ops/backends/cpu/job.h"
#include "ops/resize/kernel_axes.h"

// A pass over one axis sees its values as [outer, length, inner].
typedef struct Pass {
    int axis;
    int64_t outer, inner, in, out;
    const ResizeTap *taps;
} Pass;

static Pass plan_pass(Job *job, const Values *values, const ScaledAxis *axes, int axis) {
    ResizeTap *taps = ARENA_NEW(&job->arena, ResizeTap, axes[axis].out);
    resize_find_taps(job->call, &axes[axis], taps);
    const Shape *shape = &values->shape;
    return (Pass){.axis = axis,
                  .outer = shape_product(shape, 0, axis),
                  .inner = shape_product(shape, axis + 1, shape->rank),
                  .in = axes[axis].in,
                  .out = axes[axis].out,
                  .taps = taps};
}

static bool changes_nothing(const Pass *pass) {
    for (int64_t i = 0; i < pass->out; i++)
        if (pass->taps[i].lower != i || pass->taps[i].upper_weight != 0 || pass->taps[i].outside)
            return false;
    return pass->in == pass->out;
}

static Values zeros_of_length(Job *job, const Values *like, int axis, int64_t length) {
    Shape shape = like->shape;
    shape.sizes[axis] = length;
    return cpu_zeros(job, like, shape);
}

static void add_scaled(const Job *job, Cell *sum, double weight, const Cell *row, int64_t count) {
    weight = cpu_round(job, weight);
    for (int64_t i = 0; i < count; i++)
        sum[i].real = cpu_mul_add(job, sum[i].real, weight, row[i].real);
}

static Values interpolate(Job *job, const Pass *pass, const Values *x) {
    Values y = zeros_of_length(job, x, pass->axis, pass->out);
    for (int64_t row = 0; row < pass->outer * pass->out; row++) {
        ResizeTap tap = pass->taps[row % pass->out];
        const Cell *lower = x->cells + (row / pass->out * pass->in + tap.lower) * pass->inner;
        Cell *to = y.cells + row * pass->inner;
        if (tap.upper_weight == 0) {
            memcpy(to, lower, (size_t)pass->inner * sizeof(Cell));
        } else {
            add_scaled(job, to, 1 - tap.upper_weight, lower, pass->inner);
            add_scaled(job, to, tap.upper_weight, lower + pass->inner, pass->inner);
        }
    }
    return y;
}

static Values spread(Job *job, const Pass *pass, const Values *dy) {
    Values dx = zeros_of_length(job, dy, pass->axis, pass->in);
    for (int64_t row = 0; row < pass->outer * pass->out; row++) {
        ResizeTap tap = pass->taps[row % pass->out];
        if (tap.outside)
            continue;
        Cell *lower = dx.cells + (row / pass->out * pass->in + tap.lower) * pass->inner;
        const Cell *from = dy->cells + row * pass->inner;
        add_scaled(job, lower, 1 - tap.upper_weight, from, pass->inner);
        if (tap.upper_weight != 0)
            add_scaled(job, lower + pass->inner, tap.upper_weight, from, pass->inner);
    }
    return dx;
}

// Passes that shrink come first, so that nothing in between is larger than both ends.
static Values resample(Job *job, const ScaledAxis *axes, Values values) {
    bool backward = job->call->backward;
    for (int round = 0; round < 2; round++) {
        for (int axis = 0; axis < values.shape.rank; axis++) {
            bool shrinks = (axes[axis].out < axes[axis].in) != backward;
            if (shrinks != (round == 0))
                continue;
            Pass pass = plan_pass(job, &values, axes, axis);
            if (!changes_nothing(&pass))
                values = backward ? spread(job, &pass, &values) : interpolate(job, &pass, &values);
        }
    }
    return values;
}

static void extrapolate(Job *job, const ScaledAxis *axes, Values *y) {
    double value = opspec_real(job->call, "extrapolation_value");
    cpu_to_reals(y);
    for (int axis = 0; axis < y->shape.rank; axis++) {
        Pass pass = plan_pass(job, y, axes, axis);
        for (int64_t i = 0, count = cpu_cell_count(y); i < count; i++)
            if (pass.taps[i / pass.inner % pass.out].outside)
                y->cells[i].real = value;
    }
}

static int resize(Job *job, const opspec_tensor *source) {
    opspec_call *call = job->call;
    if (resize_needs_wider_filter(call))
        return opspec_unsupported(call, "nearest and linear only, without antialiasing");
    Values values = cpu_read(job, source);
    if (call->backward || !resize_attr_is(call, "mode", "nearest"))
        cpu_to_reals(&values);
    if (source->count == 0 || call->out[0]->count == 0)
        return cpu_write(job, cpu_zeros(job, &values, cpu_shape(call->out[0])), call->out[0]);

    ScaledAxis axes[MAX_RANK];
    resize_read_axes(call, axes);
    values = resample(job, axes, values);
    if (!call->backward &&
        resize_attr_is(call, "coordinate_transformation_mode", "tf_crop_and_resize"))
        extrapolate(job, axes, &values);
    return cpu_write(job, values, call->out[0]);
}

CPU_KERNEL(resize, DTYPES_REAL) {
    return resize(job, job->call->in[0]);
}

CPU_KERNEL(resize_backward, DTYPES_REAL) {
    return resize(job, job->call->dy[0]);
}
