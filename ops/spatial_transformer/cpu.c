#include <math.h>

#include "ops/backends/cpu/job.h"

enum { ACROSS, DOWN, AXES };
enum { THETA_COLUMNS = 3, THETA_SIZE = AXES * THETA_COLUMNS, CORNERS = 4 };

typedef struct Sampler {
    const Job *job;
    Values x, theta;
    int64_t batch, channels;
    int64_t in_size[AXES], out_size[AXES];
    int64_t in_plane, out_plane;
} Sampler;

// A neighbour that lies inside the image. The others are zero, and left out.
typedef struct Corner {
    int64_t pixel;
    double weight;
    double slope[AXES]; // of the weight, by the position
} Corner;

typedef struct Sample {
    double target[THETA_COLUMNS]; // the output pixel, from -1 to 1, and then a 1
    Corner corners[CORNERS];
    int corner_count;
} Sample;

static Sampler read_inputs(Job *job, const opspec_tensor *y) {
    const opspec_tensor *x = job->call->in[0];
    return (Sampler){.job = job,
                     .x = cpu_read_reals(job, x),
                     .theta = cpu_read_reals(job, job->call->in[1]),
                     .batch = x->shape[0],
                     .channels = x->shape[1],
                     .in_size = {x->shape[3], x->shape[2]},
                     .out_size = {y->shape[3], y->shape[2]},
                     .in_plane = x->shape[2] * x->shape[3],
                     .out_plane = y->shape[2] * y->shape[3]};
}

static double normalise(const Job *job, int64_t index, int64_t size) {
    return size == 1 ? -1 : cpu_round(job, (double)(2 * index - (size - 1)) / (double)(size - 1));
}

static double pixels_a_unit(const Sampler *sampler, int axis) {
    return (double)(sampler->in_size[axis] - 1) / 2;
}

static double source_position(const Sampler *sampler, int64_t image, int axis,
                              const double *target) {
    const Job *job = sampler->job;
    const Cell *row = sampler->theta.cells + image * THETA_SIZE + (int64_t)axis * THETA_COLUMNS;
    double source = 0;
    for (int i = 0; i < THETA_COLUMNS; i++)
        source = cpu_mul_add(job, source, row[i].real, target[i]);
    return cpu_mul(job, cpu_add(job, source, 1), pixels_a_unit(sampler, axis));
}

static Sample locate(const Sampler *sampler, int64_t image, int64_t pixel) {
    const Job *job = sampler->job;
    int64_t width = sampler->out_size[ACROSS];
    Sample sample = {.target = {normalise(job, pixel % width, width),
                                normalise(job, pixel / width, sampler->out_size[DOWN]), 1}};
    double position[AXES];
    for (int axis = 0; axis < AXES; axis++)
        position[axis] = source_position(sampler, image, axis, sample.target);

    for (int corner = 0; corner < CORNERS; corner++) {
        double index[AXES], weight[AXES], sign[AXES];
        bool inside = true;
        for (int axis = 0; axis < AXES; axis++) {
            int upper = corner >> axis & 1;
            double lower = floor(position[axis]), fraction = position[axis] - lower;
            index[axis] = lower + upper;
            weight[axis] = cpu_round(job, upper ? fraction : 1 - fraction);
            sign[axis] = upper ? 1 : -1;
            inside &= index[axis] >= 0 && index[axis] < (double)sampler->in_size[axis];
        }
        if (inside)
            sample.corners[sample.corner_count++] = (Corner){
                .pixel = (int64_t)index[DOWN] * sampler->in_size[ACROSS] + (int64_t)index[ACROSS],
                .weight = cpu_mul(job, weight[ACROSS], weight[DOWN]),
                .slope = {sign[ACROSS] * weight[DOWN], sign[DOWN] * weight[ACROSS]}};
    }
    return sample;
}

static void interpolate(const Sampler *sampler, int64_t image, int64_t pixel, Values *y) {
    Sample sample = locate(sampler, image, pixel);
    for (int64_t channel = 0; channel < sampler->channels; channel++) {
        int64_t plane = image * sampler->channels + channel;
        const Cell *x = sampler->x.cells + plane * sampler->in_plane;
        double sum = 0;
        for (int i = 0; i < sample.corner_count; i++)
            sum = cpu_mul_add(sampler->job, sum, sample.corners[i].weight,
                              x[sample.corners[i].pixel].real);
        y->cells[plane * sampler->out_plane + pixel].real = sum;
    }
}

CPU_KERNEL(spatial_transformer, DTYPES_REAL) {
    const opspec_tensor *output = job->call->out[0];
    Sampler sampler = read_inputs(job, output);
    Values y = cpu_zeros(job, &sampler.x, cpu_shape(output));
    for (int64_t image = 0; image < sampler.batch; image++)
        for (int64_t pixel = 0; pixel < sampler.out_plane; pixel++)
            interpolate(&sampler, image, pixel, &y);
    return cpu_write(job, y, output);
}

typedef struct Gradients {
    Values dy, dx, dtheta;
} Gradients;

// Spreads one pixel of every channel of dy over dx, and sums what it says of the position.
static void spread(const Sampler *sampler, const Sample *sample, int64_t image, int64_t pixel,
                   Gradients *gradients, double *dposition) {
    const Job *job = sampler->job;
    for (int64_t channel = 0; channel < sampler->channels; channel++) {
        int64_t plane = image * sampler->channels + channel;
        double dy = gradients->dy.cells[plane * sampler->out_plane + pixel].real;
        for (int i = 0; i < sample->corner_count; i++) {
            const Corner *corner = &sample->corners[i];
            int64_t at = plane * sampler->in_plane + corner->pixel;
            Cell *dx = &gradients->dx.cells[at];
            dx->real = cpu_mul_add(job, dx->real, corner->weight, dy);
            double pull = cpu_mul(job, sampler->x.cells[at].real, dy);
            for (int axis = 0; axis < AXES; axis++)
                dposition[axis] = cpu_mul_add(job, dposition[axis], corner->slope[axis], pull);
        }
    }
}

static void differentiate(const Sampler *sampler, int64_t image, int64_t pixel,
                          Gradients *gradients) {
    Sample sample = locate(sampler, image, pixel);
    double dposition[AXES] = {0};
    spread(sampler, &sample, image, pixel, gradients, dposition);
    Cell *dtheta = gradients->dtheta.cells + image * THETA_SIZE;
    for (int axis = 0; axis < AXES; axis++) {
        double dsource = cpu_mul(sampler->job, dposition[axis], pixels_a_unit(sampler, axis));
        for (int i = 0; i < THETA_COLUMNS; i++, dtheta++)
            dtheta->real = cpu_mul_add(sampler->job, dtheta->real, dsource, sample.target[i]);
    }
}

CPU_KERNEL(spatial_transformer_backward, DTYPES_REAL) {
    const opspec_call *call = job->call;
    Sampler sampler = read_inputs(job, call->dy[0]);
    Gradients gradients = {.dy = cpu_read_reals(job, call->dy[0]),
                           .dx = cpu_zeros(job, &sampler.x, sampler.x.shape),
                           .dtheta = cpu_zeros(job, &sampler.theta, sampler.theta.shape)};
    for (int64_t image = 0; image < sampler.batch; image++)
        for (int64_t pixel = 0; pixel < sampler.out_plane; pixel++)
            differentiate(&sampler, image, pixel, &gradients);
    int status = cpu_write(job, gradients.dx, call->out[0]);
    return status == OPSPEC_OK ? cpu_write(job, gradients.dtheta, call->out[1]) : status;
}
