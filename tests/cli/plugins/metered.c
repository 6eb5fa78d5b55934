// A device whose clock moves only as its kernels say, so that --bench has exact times to find.
#include <stdlib.h>

#include <opspec/kernel.h>

static double now, started;

static void *allocate(size_t bytes) {
    now += 1;
    return aligned_alloc(64, bytes);
}

static void copy(void *to, const void *from, size_t bytes) {
    now += 1;
    memcpy(to, from, bytes);
}

static int synchronise(char *message) { // NOLINT(readability-non-const-parameter)
    (void)message;
    return OPSPEC_OK;
}

static void start_timer(void) {
    started = now;
}

// Reading it takes time too.
static double stop_timer(void) {
    return now - started + 0.125;
}

static const opspec_device metered = {.abi = OPSPEC_ABI,
                                      .size = sizeof metered,
                                      .allocate = allocate,
                                      .deallocate = free,
                                      .upload = copy,
                                      .download = copy,
                                      .synchronise = synchronise,
                                      .start_timer = start_timer,
                                      .stop_timer = stop_timer};

OPSPEC_MODULE(.device = &metered);

static int64_t runs;

static int prepare(opspec_call *call) {
    (void)call;
    now += 100;
    runs = 0;
    return OPSPEC_OK;
}

// A quarter of a second, once it is warm.
OPSPEC_KERNEL(neg, .dtypes = OPSPEC_F32, .takes = OPSPEC_INPLACE | OPSPEC_WRITE_ADD,
              .prepare = prepare) {
    const float *x = call->in[0]->data;
    float *y = call->out[0]->data;
    now += runs++ < 3 ? 50 : 0.25;
    for (int64_t i = 0; i < call->out[0]->count; i++)
        y[i] = call->out[0]->write_add ? y[i] - x[i] : -x[i];
    return OPSPEC_OK;
}
