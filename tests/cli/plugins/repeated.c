// What a kernel can do when it is run again and again, as --bench does.
#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#include <opspec/kernel.h>

static int64_t runs;
static float first_x, first_y;

static int prepare(opspec_call *call) {
    (void)call;
    runs = 0;
    return OPSPEC_OK;
}

static bool has_habit(const opspec_call *call, const char *name) {
    const opspec_attr *habit = opspec_find(call->options, "habit");
    return habit && strcmp(habit->text, name) == 0;
}

OPSPEC_KERNEL(neg, .dtypes = OPSPEC_F32, .takes = OPSPEC_INPLACE | OPSPEC_WRITE_ADD,
              .options = "habit", .prepare = prepare) {
    const float *x = call->in[0]->data;
    float *y = call->out[0]->data, held = call->out[0]->write_add ? y[0] : 0;
    if (runs++ == 0) {
        first_x = x[0];
        first_y = held;
    }
    if (x[0] != first_x || held != first_y)
        return opspec_failed(call, "it got an earlier run's results");
    if (has_habit(call, "lazy") && runs > 1)
        return OPSPEC_OK;
    if (has_habit(call, "brittle") && runs > 3)
        abort();
    if (has_habit(call, "sleepy"))
        usleep(2000);
    for (int64_t i = 0; i < call->out[0]->count; i++)
        y[i] = call->out[0]->write_add ? y[i] - x[i] : has_habit(call, "wrong") ? x[i] : -x[i];
    return OPSPEC_OK;
}
