// What a kernel can do when it is run again and again, as --bench does. The option `habit` picks
// it.
#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include <opspec/kernel.h>

static int64_t runs;
static pthread_t helper;
static bool has_helper;

static bool has_habit(const opspec_call *call, const char *name) {
    const opspec_attr *habit = opspec_find(call->options, "habit");
    return habit && strcmp(habit->text, name) == 0;
}

// A clock that stands still.
OPSPEC_EXPORT int clock_gettime(clockid_t clock, struct timespec *now) { // NOLINT(readability-*)
    (void)clock;
    *now = (struct timespec){0};
    return 0;
}

static int prepare(opspec_call *call) {
    (void)call;
    runs = 0;
    return OPSPEC_OK;
}

static void negate(opspec_call *call) {
    const float *x = call->in[0]->data;
    float *y = call->out[0]->data;
    for (int64_t i = 0; i < call->out[0]->count; i++)
        y[i] = call->out[0]->write_add ? y[i] - x[i] : has_habit(call, "wrong") ? x[i] : -x[i];
}

static void *negate_later(void *call) {
    usleep(2000);
    negate(call);
    return NULL;
}

static void join(opspec_call *call) {
    (void)call;
    if (has_helper)
        pthread_join(helper, NULL);
    has_helper = false;
}

OPSPEC_KERNEL(neg, .dtypes = OPSPEC_F32, .takes = OPSPEC_INPLACE | OPSPEC_WRITE_ADD,
              .options = "habit", .prepare = prepare, .release = join) {
    static float kept[64];
    size_t bytes = (size_t)call->out[0]->count * sizeof(float);
    runs++;
    if (has_habit(call, "lazy") && runs > 1)
        return OPSPEC_OK;
    if (has_habit(call, "brittle") && runs > 2)
        abort();
    if (has_habit(call, "remembers") && runs > 1) {
        memcpy(call->out[0]->data, kept, bytes);
        return OPSPEC_OK;
    }
    if (has_habit(call, "delegates") && runs > 1) {
        has_helper = has_helper || pthread_create(&helper, NULL, negate_later, call) == 0;
        return OPSPEC_OK;
    }
    if (has_habit(call, "sleepy"))
        usleep(2000);
    negate(call);
    memcpy(kept, call->out[0]->data, bytes);
    return OPSPEC_OK;
}
