// Copies four values by way of CUDA's vector types. They must be exact in f16 and bf16.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <opspec/kernel.h>

__global__ void copy(const uint4 *x, float4 *y) {
    float2 low = make_float2(__uint_as_float(x->x), __uint_as_float(x->y));
    low = __bfloat1622float2(__float22bfloat162_rn(__half22float2(__float22half2_rn(low))));
    float2 high = __half22float2(__floats2half2_rn(__uint_as_float(x->z), __uint_as_float(x->w)));
    high = __bfloat1622float2(__floats2bfloat162_rn(high.x, high.y));
    *y = make_float4(low.x, low.y, high.x, __fdividef(4 * high.y, 4));
}

OPSPEC_KERNEL(identity, .dtypes = OPSPEC_F32) {
    copy<<<1, 1>>>((const uint4 *)call->in[0]->data, (float4 *)call->out[0]->data);
    return OPSPEC_OK;
}
