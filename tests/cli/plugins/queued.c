// A device that does its work only when it is waited for, and whose own clock says that it took no
// time. Each kernel that it runs adds a line to uploads.txt: the bytes uploaded since the last.
#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
#include <stdlib.h>
#include <unistd.h>

#include <opspec/kernel.h>

static const opspec_call *queued;
static size_t uploaded;

static void *allocate(size_t bytes) {
    return aligned_alloc(64, bytes);
}

// It drops what is too large to be a tensor of these tests.
static void upload(void *to, const void *from, size_t bytes) {
    uploaded += bytes;
    if (bytes < 1 << 20)
        memcpy(to, from, bytes);
}

static void download(void *to, const void *from, size_t bytes) {
    memcpy(to, from, bytes);
}

static int synchronise(char *message) { // NOLINT(readability-non-const-parameter)
    (void)message;
    if (!queued)
        return OPSPEC_OK;
    usleep(2000);
    const float *x = queued->in[0]->data;
    float *y = queued->out[0]->data;
    for (int64_t i = 0; i < queued->out[0]->count; i++)
        y[i] = queued->out[0]->write_add ? y[i] - x[i] : -x[i];
    queued = NULL;
    return OPSPEC_OK;
}

static void start_timer(void) {
}

static double stop_timer(void) {
    return 0;
}

static const opspec_device device = {.abi = OPSPEC_ABI,
                                     .size = sizeof device,
                                     .allocate = allocate,
                                     .deallocate = free,
                                     .upload = upload,
                                     .download = download,
                                     .synchronise = synchronise,
                                     .start_timer = start_timer,
                                     .stop_timer = stop_timer};

OPSPEC_MODULE(.device = &device);

OPSPEC_KERNEL(neg, .dtypes = OPSPEC_F32, .takes = OPSPEC_INPLACE | OPSPEC_WRITE_ADD) {
    FILE *log = fopen("uploads.txt", "a");
    if (!log)
        return opspec_failed(call, "it cannot write its log");
    fprintf(log, "%zu\n", uploaded);
    fclose(log);
    uploaded = 0;
    queued = call;
    return OPSPEC_OK;
}
