#include "ops/backends/cpu/job.h"

CPU_KERNEL(sum, DTYPES_REAL) {
    const opspec_call *call = job->call;
    Shape shape = cpu_shape(call->out[0]);
    Values total = cpu_read_as(job, call->in[0], shape);
    for (int i = 1; i < call->in_count; i++)
        cpu_add_values(job, &total, cpu_read_as(job, call->in[i], shape));
    return cpu_write(job, total, call->out[0]);
}

CPU_KERNEL(sum_backward, DTYPES_REAL) {
    const opspec_call *call = job->call;
    Values dy = cpu_read_reals(job, call->dy[0]);
    int status = OPSPEC_OK;
    for (int i = 0; i < call->in_count && status == OPSPEC_OK; i++)
        status = cpu_write(job, cpu_unbroadcast(job, &dy, cpu_shape(call->in[i])), call->out[i]);
    return status;
}
