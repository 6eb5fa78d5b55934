#include "ops/backends/cuda/launch.cuh"

namespace {

struct Relu {
    opspec_tensor x;

    __device__ Number operator()(const Index &index) const {
        return relu(read(x, index));
    }
};

struct ReluGradient {
    opspec_tensor x, dy;

    __device__ Number operator()(const Index &index) const {
        return real_number(read(x, index).real <= 0 ? 0 : read(dy, index).real);
    }
};

} // namespace

// A thread reads only the element that it writes, so these need no copy to work in place.

CUDA_KERNEL(identity, DTYPES_ALL) {
    produce(job, job.call->out[0], Copy{*job.call->in[0]});
}

CUDA_KERNEL(identity_backward, DTYPES_ALL) {
    produce(job, job.call->out[0], Copy{*job.call->dy[0]});
}

CUDA_KERNEL(relu, DTYPES_REAL) {
    produce(job, job.call->out[0], Relu{*job.call->in[0]});
}

CUDA_KERNEL(relu_backward, DTYPES_REAL) {
    produce(job, job.call->out[0], ReluGradient{*job.call->in[0], *job.call->dy[0]});
}
