#include <stdlib.h>

#include "ops/backends/cuda/launch.cuh"

OPSPEC_MODULE(.version = OPSPEC_VERSION);

struct Scratch {
    Scratch *next;
    void *device; // or else the host's bytes follow
};

void job_refuse(Job &job, int status, const char *why) {
    if (job.status == OPSPEC_OK)
        job.status = opspec_refuse(job.call, status, "%s", why);
}

void job_check(Job &job, const char *what, cudaError_t error) {
    if (job.status == OPSPEC_OK)
        job.status = cuda_status(job.call, what, error);
}

bool job_is_deterministic(const Job &job) {
    const opspec_attr *option = opspec_find(job.call->options, "deterministic");
    return option && option->ints[0];
}

void job_name_kernel(Job &job, const char *name) {
    snprintf(job.call->kernel_name, sizeof job.call->kernel_name, "%s", name);
}

void *job_host_bytes(Job &job, size_t bytes) {
    Scratch *scratch = (Scratch *)calloc(1, sizeof(Scratch) + bytes);
    if (!scratch) {
        fputs("out of memory\n", stderr);
        abort();
    }
    scratch->next = job.scratch;
    job.scratch = scratch;
    return scratch + 1;
}

void *job_device_bytes(Job &job, size_t bytes, const void *host) {
    if (job.status != OPSPEC_OK || bytes == 0)
        return nullptr;
    job_host_bytes(job, 0);
    void *&memory = job.scratch->device;
    job_check(job, "cudaMalloc", cudaMalloc(&memory, bytes));
    if (job.status != OPSPEC_OK)
        memory = nullptr;
    else if (host)
        job_check(job, "cudaMemcpy", cudaMemcpy(memory, host, bytes, cudaMemcpyHostToDevice));
    else
        job_check(job, "cudaMemset", cudaMemset(memory, 0, bytes));
    return memory;
}

static bool is_overwritten(const opspec_call *call, const opspec_tensor *tensor) {
    for (int i = 0; i < call->out_count; i++)
        if (call->out[i] && call->out[i]->data == tensor->data)
            return true;
    return false;
}

opspec_tensor job_input(Job &job, const opspec_tensor *tensor) {
    opspec_tensor copy = *tensor;
    if (!is_overwritten(job.call, tensor))
        return copy;
    copy.data = job_device<char>(job, tensor->count * size_of(tensor->dtype));
    copy.block_count = 0;
    int64_t stride = 1;
    for (int axis = copy.rank - 1; axis >= 0; stride *= copy.shape[axis--])
        copy.strides[axis] = stride;
    produce(job, &copy, Copy{*tensor});
    return copy;
}

void job_needs_sums(Job &job) {
    if (job.arithmetic.sum_type == OPSPEC_U64 && (job.types & DTYPES_SIGNED))
        job_refuse(job, OPSPEC_UNSUPPORTED, "no type holds sums of u64 and signed integers");
}

static FusedStep read_step(Job &job, const opspec_step *step) {
    if (strcmp(step->op, "accumulate") == 0)
        return {STEP_ACCUMULATE, opspec_find(step->attrs, "scale")->reals[0], {}};
    if (strcmp(step->op, "relu") == 0)
        return {STEP_RELU, 0, {}};
    if (strcmp(step->op, "add") == 0) {
        job_needs_sums(job);
        return {STEP_ADD, 0, *step->b};
    }
    if (strcmp(step->op, "identity") != 0 && job.status == OPSPEC_OK)
        job.status = opspec_unsupported(job.call, "no fused %s", step->op);
    return {STEP_IDENTITY, 0, {}};
}

Output job_output(Job &job, const opspec_tensor *tensor) {
    if (tensor->write_add)
        job_needs_sums(job);
    const opspec_step *first = tensor == job.call->out[0] ? job.call->post : nullptr;
    int count = 0;
    for (const opspec_step *step = first; step; step = step->next)
        count++;
    FusedStep *steps = job_host<FusedStep>(job, count), *next = steps;
    for (const opspec_step *step = first; step; step = step->next)
        *next++ = read_step(job, step);
    return {*tensor, job.arithmetic, job_device(job, count, steps), count};
}

static Dtype types_in(const opspec_call *call) {
    Dtype types = 0;
    auto include = [&](opspec_tensor *const *tensors, int count) {
        for (int i = 0; i < count; i++)
            types |= tensors[i] ? tensors[i]->dtype : 0;
    };
    include(call->in, call->in_count);
    include(call->dy, call->dy_count);
    include(call->out, call->out_count);
    for (const opspec_step *step = call->post; step; step = step->next)
        include(&step->b, 1);
    return types;
}

static Arithmetic arithmetic_for(Dtype types) {
    bool single =
        !(types & (OPSPEC_F64 | OPSPEC_C128 | OPSPEC_I64 | OPSPEC_U64 | OPSPEC_I32 | OPSPEC_U32));
    if (types & ~((Dtype)DTYPES_INTEGER | OPSPEC_BOOL))
        return {single, 0};
    if (__builtin_popcount(types) == 1)
        return {single, types};
    return {single, (Dtype)(types & OPSPEC_U64 ? OPSPEC_U64 : OPSPEC_I64)};
}

int cuda_run(opspec_call *call, void (*body)(Job &job)) {
    if (call->invalid)
        return opspec_invalid(call, "%s", call->invalid);
    Dtype types = types_in(call);
    if ((types & DTYPES_COMPLEX) && (types & DTYPES_REAL))
        return opspec_unsupported(call, "real and complex tensors in one call");
    if (types & ~KNOWN_TYPES)
        return opspec_unsupported(call, "4-bit types");

    Job job = {call, types, arithmetic_for(types), OPSPEC_OK, nullptr};
    body(job);
    job_check(job, "cudaDeviceSynchronize", cudaDeviceSynchronize());
    while (Scratch *scratch = job.scratch) {
        job.scratch = scratch->next;
        cudaFree(scratch->device);
        free(scratch);
    }
    return job.status;
}
