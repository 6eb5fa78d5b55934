#include "ops/backends/cpu/job.h"

typedef enum Way { INTO_WHOLE, INTO_PART } Way;

// Copies between `part` and the slice of `whole` that begins at index `start` of `axis`.
static void copy_part(Values *whole, Values *part, int axis, int64_t start, Way way) {
    int64_t inner = shape_product(&whole->shape, axis + 1, whole->shape.rank) * whole->parts;
    int64_t run = part->shape.sizes[axis] * inner, pitch = whole->shape.sizes[axis] * inner;
    int64_t rows = run ? shape_product(&whole->shape, 0, axis) : 0;
    for (int64_t row = 0; row < rows; row++) {
        Cell *in_whole = whole->cells + row * pitch + start * inner;
        Cell *in_part = part->cells + row * run;
        memcpy(way == INTO_WHOLE ? in_whole : in_part, way == INTO_WHOLE ? in_part : in_whole,
               (size_t)run * sizeof(Cell));
    }
}

CPU_KERNEL(concat, DTYPES_ALL) {
    opspec_call *call = job->call;
    int axis = (int)opspec_axis(call, "axis", call->in[0]);
    bool one_type = true;
    for (int i = 1; i < call->in_count; i++)
        one_type &= call->in[i]->dtype == call->in[0]->dtype;
    // What is still to be added to must not saturate yet.
    bool is_final = !call->post && !call->out[0]->write_add;
    Values y = {0};
    int64_t start = 0;
    for (int i = 0; i < call->in_count; i++) {
        Values x = cpu_read(job, call->in[i]);
        if (!one_type)
            cpu_convert(&x, is_final ? call->out[0]->dtype : cpu_type_of_sums(job));
        if (i == 0)
            y = cpu_zeros(job, &x, cpu_shape(call->out[0]));
        if (x.integer_type != y.integer_type) {
            if ((x.integer_type | y.integer_type) & (OPSPEC_I64 | OPSPEC_U64))
                job->lack = "no type holds both reals and 64-bit integers";
            cpu_to_reals(&x);
            cpu_to_reals(&y);
        }
        copy_part(&y, &x, axis, start, INTO_WHOLE);
        start += x.shape.sizes[axis];
    }
    return cpu_write(job, y, call->out[0]);
}

CPU_KERNEL(concat_backward, DTYPES_ALL) {
    opspec_call *call = job->call;
    int axis = (int)opspec_axis(call, "axis", call->in[0]);
    Values dy = cpu_read(job, call->dy[0]);
    int64_t start = 0;
    int status = OPSPEC_OK;
    for (int i = 0; i < call->in_count && status == OPSPEC_OK; i++) {
        Values dx = cpu_zeros(job, &dy, cpu_shape(call->in[i]));
        copy_part(&dy, &dx, axis, start, INTO_PART);
        start += dx.shape.sizes[axis];
        status = cpu_write(job, dx, call->out[i]);
    }
    return status;
}
