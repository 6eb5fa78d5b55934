// A softmax in CUDA, one block a row.
#include <math.h>

#include <opspec/kernel.h>

constexpr int THREADS = 128;

// Gives every thread the largest, or else the sum, of all the block's values.
__device__ float reduce(float value, bool largest) {
    __shared__ float values[THREADS];
    values[threadIdx.x] = value;
    __syncthreads();
    for (unsigned half = THREADS / 2; half > 0; half /= 2) {
        if (threadIdx.x < half) {
            float mine = values[threadIdx.x], other = values[threadIdx.x + half];
            values[threadIdx.x] = largest ? fmaxf(mine, other) : mine + other;
        }
        __syncthreads();
    }
    float result = values[0];
    __syncthreads();
    return result;
}

__global__ void softmax_rows(const float *x, float *y, int64_t n) {
    x += blockIdx.x * n;
    y += blockIdx.x * n;
    float top = -INFINITY, sum = 0;
    for (int64_t i = threadIdx.x; i < n; i += THREADS)
        top = fmaxf(top, x[i]);
    top = reduce(top, true);
    for (int64_t i = threadIdx.x; i < n; i += THREADS)
        sum += expf(x[i] - top);
    sum = reduce(sum, false);
    for (int64_t i = threadIdx.x; i < n; i += THREADS)
        y[i] = expf(x[i] - top) / sum;
}

OPSPEC_KERNEL(softmax, .dtypes = OPSPEC_F32) {
    const opspec_tensor *x = call->in[0], *y = call->out[0];
    if (call->invalid || opspec_axis(call, "axis", x) != x->rank - 1)
        return opspec_unsupported(call, "valid cases on the last axis only");
    int64_t n = x->shape[x->rank - 1];
    if (x->count)
        softmax_rows<<<x->count / n, THREADS>>>((const float *)x->data, (float *)y->data, n);
    return OPSPEC_OK;
}
