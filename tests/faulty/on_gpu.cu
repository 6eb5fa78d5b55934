// Plain CUDA, as a user would write it: for a card, or with --emulate for any machine.
#include "fault.h"

constexpr int THREADS = 256;

static unsigned blocks_for(int64_t count) {
    return (unsigned)((count + THREADS - 1) / THREADS);
}

__device__ int64_t thread_number() {
    return (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
}

__global__ void rectify(const float *x, float *y, int64_t count) {
    int64_t i = thread_number();
    if (i < count)
        y[i] = x[i] < 0 ? 0 : x[i];
}

__global__ void give_up() {
    __trap();
}

OPSPEC_KERNEL(relu, .dtypes = OPSPEC_F32, .options = "fault") {
    const float *x = (const float *)call->in[0]->data;
    float *y = (float *)call->out[0]->data;
    int64_t count = call->in[0]->count;
    if (fault(call, "host-reads-device-memory"))
        printf("%g\n", x[0]);
    if (fault(call, "trap"))
        give_up<<<1, 1>>>();
    if (fault(call, "illegal-address"))
        y = nullptr;
    if (fault(call, "overrun"))
        count = blocks_for(count) * THREADS;
    rectify<<<blocks_for(count), fault(call, "block-too-large") ? 2048 : THREADS>>>(x, y, count);
    return OPSPEC_OK;
}

// Each thread stores what a thread of another warp has loaded.
template <bool waits> __global__ void copy_through_tile(const float *x, float *y, int64_t count) {
    extern __shared__ float tile[];
    int64_t first = (int64_t)blockIdx.x * THREADS;
    int mirrored = THREADS - 1 - threadIdx.x;
    if (first + threadIdx.x < count)
        tile[threadIdx.x] = x[first + threadIdx.x];
    if (waits)
        __syncthreads();
    if (first + mirrored < count)
        y[first + mirrored] = tile[mirrored];
}

OPSPEC_KERNEL(identity, .dtypes = OPSPEC_F32, .options = "fault") {
    auto copy = fault(call, "missing-barrier") ? copy_through_tile<false> : copy_through_tile<true>;
    int64_t count = call->in[0]->count;
    copy<<<blocks_for(count), THREADS, THREADS * sizeof(float)>>>(
        (const float *)call->in[0]->data, (float *)call->out[0]->data, count);
    return OPSPEC_OK;
}

__global__ void compare(const double *a, const double *b, int64_t count, double rtol, double atol,
                        uint8_t *close) {
    int64_t i = thread_number();
    bool is_far = i < count && !(fabs(a[i] - b[i]) <= atol + rtol * fabs(b[i]));
    if (__syncthreads_or(is_far) && threadIdx.x == 0)
        *close = 0;
}

OPSPEC_KERNEL(allclose, .dtypes = OPSPEC_F64 | OPSPEC_BOOL, .takes = OPSPEC_MIXED_TYPES,
              .options = "fault") {
    int64_t count = call->in[0]->count;
    cudaMemset(call->out[0]->data, 1, 1);
    compare<<<fault(call, "reduction-sees-one-block") ? 1 : blocks_for(count), THREADS>>>(
        (const double *)call->in[0]->data, (const double *)call->in[1]->data, count,
        opspec_real(call, "rtol"), opspec_real(call, "atol"), (uint8_t *)call->out[0]->data);
    return OPSPEC_OK;
}

// A block is one channel of one image, and a thread is one of its output pixels.
__global__ void sample(opspec_tensor x, const float *theta, float *y, int corners) {
    int64_t height = x.shape[2], width = x.shape[3];
    float u = 2.0F * threadIdx.x / (blockDim.x - 1) - 1,
          v = 2.0F * threadIdx.y / (blockDim.y - 1) - 1;
    theta += 6 * blockIdx.y;
    float across = (theta[0] * u + theta[1] * v + theta[2] + 1) * (width - 1) / 2;
    float down = (theta[3] * u + theta[4] * v + theta[5] + 1) * (height - 1) / 2;
    float sum = 0;
    for (int corner = 0; corner < corners; corner++) {
        float column = floorf(across) + corner % 2, row = floorf(down) + corner / 2;
        if (!(column >= 0 && column < width && row >= 0 && row < height))
            continue;
        int64_t index[] = {blockIdx.y, blockIdx.x, (int64_t)row, (int64_t)column};
        sum += (1 - fabsf(across - column)) * (1 - fabsf(down - row)) *
               ((const float *)x.data)[opspec_offset(&x, index)];
    }
    y[((blockIdx.y * gridDim.x + blockIdx.x) * blockDim.y + threadIdx.y) * blockDim.x +
      threadIdx.x] = sum;
}

OPSPEC_KERNEL(spatial_transformer, .dtypes = OPSPEC_F32, .options = "fault") {
    const int64_t *shape = call->out[0]->shape;
    sample<<<dim3(shape[1], shape[0]), dim3(shape[3], shape[2])>>>(
        *call->in[0], (const float *)call->in[1]->data, (float *)call->out[0]->data,
        fault(call, "neighbour-never-read") ? 3 : 4);
    return OPSPEC_OK;
}
