// Adds x to scratch memory that it takes for zeroed. The option `from` says where that comes from.
#include <stdlib.h>

#include <opspec/kernel.h>

static float *after_free(size_t size) {
    void *volatile block = calloc(1, size);
    free(block);
    return malloc(size);
}

static float *grown(size_t size) {
    void *volatile block = calloc(1, size / 2);
    return realloc(block, size);
}

static float *allocate(const char *from, size_t size) {
    if (strcmp(from, "malloc") == 0)
        return malloc(size);
    if (strcmp(from, "free") == 0)
        return after_free(size);
    if (strcmp(from, "realloc") == 0)
        return grown(size);
    return strcmp(from, "aligned_alloc") == 0 ? aligned_alloc(64, size) : calloc(1, size);
}

OPSPEC_KERNEL(identity, .dtypes = OPSPEC_F32, .options = "from") {
    int64_t count = call->in[0]->count;
    const float *x = call->in[0]->data;
    float *y = call->out[0]->data;
    float *volatile sums =
        allocate(opspec_find(call->options, "from")->text, (size_t)count * sizeof *x);
    // Only the last is taken on trust, since a block's first bytes often hold the allocator's own.
    for (int64_t i = 0; i < count; i++)
        y[i] = x[i] + (i == count - 1 ? sums[i] : 0); // NOLINT(clang-analyzer-core.*)
    free(sums);
    return OPSPEC_OK;
}
