#include "ops/backends/cpu/job.h"

OPSPEC_MODULE(.version = OPSPEC_VERSION);

// f32 cannot hold every value of these.
enum { WIDE_TYPES = OPSPEC_F64 | OPSPEC_C128 | OPSPEC_I64 | OPSPEC_U64 | OPSPEC_I32 | OPSPEC_U32 };

static Dtype types_of(opspec_tensor *const *tensors, int count) {
    Dtype types = 0;
    for (int i = 0; i < count; i++)
        types |= tensors[i] ? tensors[i]->dtype : 0;
    return types;
}

static Dtype types_in_call(const opspec_call *call) {
    Dtype types = types_of(call->in, call->in_count) | types_of(call->dy, call->dy_count) |
                  types_of(call->out, call->out_count);
    for (const opspec_step *step = call->post; step; step = step->next)
        types |= step->b ? step->b->dtype : 0;
    return types;
}

int cpu_run(opspec_call *call, int (*body)(Job *job)) {
    if (call->invalid)
        return opspec_invalid(call, "%s", call->invalid);
    Dtype types = types_in_call(call);
    if ((types & DTYPES_COMPLEX) && (types & DTYPES_REAL))
        return opspec_unsupported(call, "real and complex tensors in one call");
    if (types & DTYPES_4_BIT)
        return opspec_unsupported(call, "4-bit types");

    Job job = {.call = call, .types = types, .single = !(types & WIDE_TYPES)};
    int status = body(&job);
    arena_free(&job.arena);
    return job.lack ? opspec_unsupported(call, "%s", job.lack) : status;
}

static void accumulate(Job *job, Values *values, const opspec_tensor *output, double scale) {
    Values old = cpu_read_reals(job, output);
    for (int64_t i = 0, count = cpu_cell_count(&old); i < count; i++)
        old.cells[i].real = cpu_mul(job, cpu_round(job, scale), old.cells[i].real);
    cpu_add_values(job, values, old);
}

static bool apply_step(Job *job, const opspec_step *step, Values *values,
                       const opspec_tensor *output) {
    if (strcmp(step->op, "accumulate") == 0)
        accumulate(job, values, output, opspec_find(step->attrs, "scale")->reals[0]);
    else if (strcmp(step->op, "add") == 0)
        cpu_add_values(job, values, cpu_read_as(job, step->b, values->shape));
    else if (strcmp(step->op, "relu") == 0)
        cpu_relu_values(values);
    else
        return strcmp(step->op, "identity") == 0;
    return true;
}

int cpu_write(Job *job, Values values, const opspec_tensor *output) {
    if (!output)
        return OPSPEC_OK;
    opspec_call *call = job->call;
    const opspec_step *steps = output == call->out[0] ? call->post : NULL;
    for (const opspec_step *step = steps; step; step = step->next)
        if (!apply_step(job, step, &values, output))
            return opspec_unsupported(call, "no fused %s", step->op);
    if (output->write_add)
        cpu_add_values(job, &values, cpu_read(job, output));
    cpu_store(job, values, output);
    return OPSPEC_OK;
}
