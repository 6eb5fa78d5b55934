#include "ops/backends/cuda/launch.cuh"

namespace {

struct Total {
    const opspec_tensor *terms;
    int count;
    Arithmetic arithmetic;

    __device__ Number operator()(const Index &index) const {
        Number total = read(terms[0], index);
        for (int i = 1; i < count; i++)
            total = add(arithmetic, total, read(terms[i], index));
        return total;
    }
};

// Adds up dy along the axes that broadcasting stretched: a thread an element, or a block.
template <typename Real> struct Unbroadcast {
    opspec_tensor dy;
    opspec_tensor stretch; // only a shape: dy's along those axes, and 1 along the others
    Output dx;
    bool by_block;

    __device__ Real term(const Index &index, int64_t number) const {
        Index source = index_in(stretch, number);
        for (int axis = 0; axis < index.rank; axis++)
            source.at[source.rank - index.rank + axis] += index.at[axis];
        return (Real)read(dy, source).real;
    }

    __device__ void operator()(int64_t element) const {
        Index index = index_in(dx.tensor, element);
        Real sum = 0;
        for (int64_t i = by_block ? threadIdx.x : 0; i < stretch.count; i += by_block ? THREADS : 1)
            sum += term(index, i);
        if (by_block)
            sum = block_sum(sum);
        if (!by_block || threadIdx.x == 0)
            write(dx, index, real_number(sum));
    }
};

template <typename Real>
void unbroadcast(Job &job, const opspec_tensor &dy, const opspec_tensor *dx) {
    opspec_tensor stretch = dy;
    stretch.count = 1;
    for (int axis = 0, own = dx->rank - dy.rank; axis < dy.rank; axis++, own++) {
        if (own >= 0 && dx->shape[own] != 1)
            stretch.shape[axis] = 1;
        stretch.count *= stretch.shape[axis];
    }
    Unbroadcast<Real> work = {dy, stretch, job_output(job, dx), stretch.count >= THREADS};
    if (work.by_block)
        for_each_block(job, dx->count, work);
    else
        for_each(job, dx->count, work);
}

} // namespace

CUDA_KERNEL(sum, DTYPES_REAL) {
    const opspec_call *call = job.call;
    if (call->in_count > 1)
        job_needs_sums(job);
    opspec_tensor *terms = job_host<opspec_tensor>(job, call->in_count);
    for (int i = 0; i < call->in_count; i++)
        terms[i] = *call->in[i];
    produce(job, call->out[0],
            Total{job_device(job, call->in_count, terms), call->in_count, job.arithmetic});
}

CUDA_KERNEL(sum_backward, DTYPES_REAL) {
    opspec_tensor dy = job_input(job, job.call->dy[0]);
    for (int i = 0; i < job.call->out_count; i++)
        if (const opspec_tensor *dx = job.call->out[i])
            (job.arithmetic.single ? unbroadcast<float> : unbroadcast<double>)(job, dy, dx);
}
