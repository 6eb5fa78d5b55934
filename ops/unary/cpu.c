#include "ops/backends/cpu/job.h"

CPU_KERNEL(identity, DTYPES_ALL) {
    return cpu_write(job, cpu_read(job, job->call->in[0]), job->call->out[0]);
}

CPU_KERNEL(identity_backward, DTYPES_ALL) {
    return cpu_write(job, cpu_read(job, job->call->dy[0]), job->call->out[0]);
}

CPU_KERNEL(relu, DTYPES_REAL) {
    Values values = cpu_read(job, job->call->in[0]);
    cpu_relu_values(&values);
    return cpu_write(job, values, job->call->out[0]);
}

CPU_KERNEL(relu_backward, DTYPES_REAL) {
    Values x = cpu_read_reals(job, job->call->in[0]);
    Values gradient = cpu_read_reals(job, job->call->dy[0]);
    for (int64_t i = 0, count = cpu_cell_count(&x); i < count; i++)
        if (x.cells[i].real <= 0)
            gradient.cells[i].real = 0;
    return cpu_write(job, gradient, job->call->out[0]);
}
