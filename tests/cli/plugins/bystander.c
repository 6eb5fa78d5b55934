// A relu that takes every case, on a device that fails as `options.trouble` says.
#include <opspec/kernel.h>

#include <stdlib.h>

static const char *trouble = "";
static int has_launched;

static void *allocate(size_t bytes) {
    return strcmp(trouble, "memory") == 0 ? NULL : aligned_alloc(64, bytes);
}

static void copy(void *to, const void *from, size_t bytes) {
    memcpy(to, from, bytes);
}

static int synchronise(char *message) {
    snprintf(message, OPSPEC_MESSAGE_SIZE, "the launch was refused");
    int status = has_launched ? OPSPEC_FAILED : OPSPEC_OK;
    has_launched = 0;
    return status;
}

static const opspec_device device = {.abi = OPSPEC_ABI,
                                     .size = sizeof device,
                                     .allocate = allocate,
                                     .deallocate = free,
                                     .upload = copy,
                                     .download = copy,
                                     .synchronise = synchronise};

OPSPEC_MODULE(.device = &device);

static int prepare(opspec_call *call) {
    trouble = opspec_find(call->options, "trouble")->text;
    if (strcmp(trouble, "layout") == 0)
        call->out[0]->strides[0] = 0;
    return OPSPEC_OK;
}

OPSPEC_KERNEL(relu, .options = "trouble", .prepare = prepare) {
    (void)call;
    has_launched = 1;
    return OPSPEC_OK;
}
