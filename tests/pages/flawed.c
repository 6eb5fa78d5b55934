// A relu of contiguous f32 with the flaw that its option names. `words` is what it says, and
// prints.
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <opspec/kernel.h>

static const char *option(const opspec_call *call, const char *name) {
    const opspec_attr *found = opspec_find(call->options, name);
    return found ? found->text : "";
}

static float spoil(const char *flaw, const opspec_tensor *x, int64_t i, float right) {
    int64_t width = x->shape[x->rank - 1], height = x->rank > 1 ? x->shape[x->rank - 2] : 1;
    int64_t column = i % width, row = i / width % height;
    bool is_on_border = row == 0 || column == 0 || row == height - 1 || column == width - 1;
    if (strcmp(flaw, "double") == 0)
        return 2 * right;
    if (strcmp(flaw, "triple") == 0)
        return 3 * right;
    if ((strcmp(flaw, "tail") == 0 && column >= width / 8 * 8) ||
        (strcmp(flaw, "border") == 0 && is_on_border) ||
        (strcmp(flaw, "middle") == 0 && x->rank > 2 && i / width / height % x->shape[1] == 1) ||
        (strcmp(flaw, "sparse") == 0 && i % 997 == 500))
        return right + 1;
    return right;
}

OPSPEC_KERNEL(relu, .dtypes = OPSPEC_F32, .options = "flaw words") {
    const opspec_tensor *x = call->in[0];
    const char *flaw = option(call, "flaw"), *words = option(call, "words");
    snprintf(call->kernel_name, sizeof call->kernel_name, "%s", words);
    if (strcmp(flaw, "refuse") == 0)
        return opspec_failed(call, "%s", words);
    if (strcmp(flaw, "decline") == 0)
        return opspec_unsupported(call, "%s", words);
    if (strcmp(flaw, "size") == 0)
        return opspec_failed(call, "cannot take %lld elements", (long long)x->count);
    if (strcmp(flaw, "status") == 0)
        return opspec_failed(call, "failed with status %d", (int)(x->count % 2));
    if (strcmp(flaw, "crash") == 0) {
        fputs(words, stderr);
        abort();
    }
    const float *in = x->data;
    float *out = call->out[0]->data;
    for (int64_t i = 0; i < x->count; i++)
        out[i] = spoil(flaw, x, i, in[i] < 0 ? 0 : in[i]);
    return OPSPEC_OK;
}
