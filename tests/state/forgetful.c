// Extremes of a vector that also take in one number which is not theirs. Option `from` says whence.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <opspec/kernel.h>

__attribute__((noinline)) static float from_stack(void) {
    float unset[64];
    __asm__ volatile("" : : "r"(unset) : "memory");
    return unset[0];
}

static float from_heap(void) {
    float *volatile unset = malloc(256);
    float value = unset[7]; // NOLINT(clang-analyzer-core.uninitialized.Assign): the planted fault
    free(unset);
    return value;
}

static float stray(opspec_call *call, const char *from) {
    const opspec_tensor *x = call->in[0];
    const float *data = x->data;
    if (strcmp(from, "after") == 0)
        return data[x->count];
    if (strcmp(from, "before") == 0)
        return data[-1];
    if (strcmp(from, "gap") == 0)
        return data[1];
    if (strcmp(from, "output") == 0)
        return *(float *)call->out[0]->data + 0.0F;
    if (strcmp(from, "heap") == 0)
        return from_heap();
    return strcmp(from, "stack") == 0 ? from_stack() : data[0];
}

static int fold(opspec_call *call, float (*pick)(float, float)) {
    const opspec_tensor *x = call->in[0];
    float extreme = stray(call, opspec_find(call->options, "from")->text);
    for (int64_t i = 0; i < x->count; i++)
        extreme = pick(extreme, ((const float *)x->data)[i * x->strides[0]]);
    *(float *)call->out[0]->data = extreme;
    return OPSPEC_OK;
}

OPSPEC_KERNEL(reduce_max, .dtypes = OPSPEC_F32, .takes = OPSPEC_STRIDED, .options = "from") {
    return fold(call, fmaxf);
}

OPSPEC_KERNEL(reduce_min, .dtypes = OPSPEC_F32, .takes = OPSPEC_STRIDED, .options = "from") {
    return fold(call, fminf);
}
