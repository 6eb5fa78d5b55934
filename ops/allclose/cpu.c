#include <math.h>

#include "ops/backends/cpu/job.h"

typedef struct Closeness {
    double rtol, atol, slack;
    bool equal_nan;
} Closeness;

static bool is_close(const Closeness *rule, double a, double b) {
    if (isnan(a) || isnan(b))
        return rule->equal_nan && isnan(a) && isnan(b);
    if (isinf(a) || isinf(b))
        return a == b;
    return fabs(a - b) <= rule->atol + rule->rtol * fabs(b) + rule->slack;
}

CPU_KERNEL(allclose, DTYPES_REAL | OPSPEC_BOOL) {
    opspec_call *call = job->call;
    Closeness rule = {.rtol = opspec_real(call, "rtol"),
                      .atol = opspec_real(call, "atol"),
                      .slack = opspec_real(call, "slack"),
                      .equal_nan = opspec_int(call, "equal_nan") != 0};
    Shape shape = cpu_shape(call->in[0]), b_shape = cpu_shape(call->in[1]);
    shape_broadcast(&shape, &b_shape, &shape);
    Values a = cpu_read_as(job, call->in[0], shape), b = cpu_read_as(job, call->in[1], shape);
    cpu_to_reals(&a);
    cpu_to_reals(&b);

    Cell answer = {.integer = true};
    for (int64_t i = 0, count = shape_count(&shape); i < count && answer.integer; i++)
        answer.integer = is_close(&rule, a.cells[i].real, b.cells[i].real);
    Values y = {.integer_type = OPSPEC_BOOL, .parts = 1, .cells = &answer};
    return cpu_write(job, y, call->out[0]);
}
