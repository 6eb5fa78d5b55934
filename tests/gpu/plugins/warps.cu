// Each thread writes what one of CUDA's collective functions gave it. `--set use=N` picks which.
#include <opspec/kernel.h>

enum { THREADS = 64 };
constexpr unsigned ALL = 0xffffffff;

__device__ float collect(int use, int own) {
    __shared__ float never_written;
    int lane = own % 32;
    switch (use) {
    case 0:
        return __shfl_sync(ALL, own, 11, 8);
    case 1:
        return __shfl_up_sync(ALL, own, 3, 16);
    case 2:
        return __shfl_down_sync(ALL, own, 5);
    case 3:
        return __shfl_xor_sync(ALL, own, 4);
    case 4:
        return __popc(__ballot_sync(ALL, own % 3 == 0));
    case 5:
        return __all_sync(ALL, own < 40) + 2 * __any_sync(ALL, own == 40);
    case 6:
        return __shfl_sync(lane < 16 ? 0xffff : 0xffff0000, own, lane < 16 ? 1 : 17);
    case 7:
        return own < 10 ? 0 : __syncthreads_count(own % 2);
    case 8:
        return isnan(*(volatile float *)&never_written);
    default:
        return own % 2 ? __syncthreads_or(1) : __any_sync(ALL, 1);
    }
}

__global__ void collect_all(int use, float *y) {
    y[threadIdx.x] = collect(use, threadIdx.x);
}

OPSPEC_KERNEL(identity, .dtypes = OPSPEC_F32, .options = "use") {
    int use = (int)opspec_find(call->options, "use")->ints[0];
    collect_all<<<1, THREADS>>>(use, (float *)call->out[0]->data);
    return OPSPEC_OK;
}
