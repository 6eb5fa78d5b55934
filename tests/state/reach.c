// Copies x, and then reads or writes one element wherever its options say.
#include <pthread.h>

#include <opspec/kernel.h>

static void *reach(void *context) {
    const opspec_call *call = context;
    const opspec_attr *reads = opspec_find(call->options, "reads");
    const opspec_attr *writes = opspec_find(call->options, "writes");
    if (reads)
        (void)((const volatile float *)call->in[0]->data)[reads->ints[0]];
    if (writes)
        ((volatile float *)call->out[0]->data)[writes->ints[0]] = 1;
    return NULL;
}

OPSPEC_KERNEL(identity, .dtypes = OPSPEC_F32, .takes = OPSPEC_UNALIGNED,
              .options = "reads writes in_thread") {
    memcpy(call->out[0]->data, call->in[0]->data, sizeof(float) * (size_t)call->in[0]->count);
    snprintf(call->kernel_name, sizeof call->kernel_name, "x at %d",
             (int)((uintptr_t)call->in[0]->data % 64));
    pthread_t thread;
    if (!opspec_find(call->options, "in_thread"))
        reach(call);
    else if (pthread_create(&thread, NULL, reach, call) == 0)
        pthread_join(thread, NULL);
    return OPSPEC_OK;
}
