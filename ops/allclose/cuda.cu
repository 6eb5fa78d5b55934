// Each block counts the pairs that differ among its share, and raises one flag if there are any.
#include "ops/backends/cuda/launch.cuh"

namespace {

constexpr int64_t PAIRS_A_BLOCK = 16 * THREADS;

struct Search {
    opspec_tensor a, b;
    opspec_tensor both; // only a shape: the broadcast one
    double rtol, atol, slack;
    bool equal_nan;
    int *differs;

    __device__ bool is_close(double value, double wanted) const {
        if (!isfinite(value) || !isfinite(wanted))
            return value == wanted || (equal_nan && isnan(value) && isnan(wanted));
        // A fused multiply-add would move the boundary.
        return fabs(value - wanted) <= __dadd_rn(atol, __dmul_rn(rtol, fabs(wanted))) + slack;
    }

    __device__ void operator()(int64_t block) const {
        int64_t first = block * PAIRS_A_BLOCK, end = first + PAIRS_A_BLOCK;
        int far = 0;
        for (int64_t i = first + threadIdx.x; i < end && i < both.count; i += THREADS) {
            Index index = index_in(both, i);
            far += !is_close(read(a, index).real, read(b, index).real);
        }
        far = block_sum(far);
        if (threadIdx.x == 0 && far)
            atomicOr(differs, 1);
    }
};

struct Answer {
    const int *differs;

    __device__ Number operator()(const Index &) const {
        return unsigned_number(!*differs);
    }
};

opspec_tensor broadcast(const opspec_tensor &longer, const opspec_tensor &shorter) {
    opspec_tensor both = longer;
    both.count = 1;
    for (int axis = 0, own = shorter.rank - longer.rank; axis < both.rank; axis++, own++) {
        if (own >= 0 && both.shape[axis] == 1)
            both.shape[axis] = shorter.shape[own];
        both.count *= both.shape[axis];
    }
    return both;
}

} // namespace

CUDA_KERNEL(allclose, (Dtype)DTYPES_REAL | OPSPEC_BOOL) {
    opspec_call *call = job.call;
    const opspec_tensor &a = *call->in[0], &b = *call->in[1];
    opspec_tensor both = a.rank < b.rank ? broadcast(b, a) : broadcast(a, b);
    Search search = {.a = a,
                     .b = b,
                     .both = both,
                     .rtol = opspec_real(call, "rtol"),
                     .atol = opspec_real(call, "atol"),
                     .slack = opspec_real(call, "slack"),
                     .equal_nan = opspec_int(call, "equal_nan") != 0,
                     .differs = job_device<int>(job, 1)};
    for_each_block(job, (both.count + PAIRS_A_BLOCK - 1) / PAIRS_A_BLOCK, search);
    produce(job, call->out[0], Answer{search.differs});
}
