// Fault: all threads stage their rows in the first thread's scratch memory.
#include "common.h"

enum { GRAIN = 16384 };

typedef struct {
    const float *x;
    float *y, *scratch;
    int64_t rows, n, step;
    bool fault;
} Job;

static void *normalise(void *argument) {
    const Share *share = argument;
    const Job *job = share->job;
    int64_t n = job->n, step = job->step;
    float *staged = job->scratch + (job->fault ? 0 : share->thread * n);
    for (int64_t row = share->thread; row < job->rows; row += share->threads) {
        int64_t start = row / step * n * step + row % step;
        double top = -INFINITY, sum = 0;
        for (int64_t i = 0; i < n; i++) {
            staged[i] = job->x[start + i * step];
            top = staged[i] > top ? staged[i] : top;
        }
        if (job->fault && share->threads > 1 && row < 8 * share->threads)
            sched_yield(); // so that the threads overlap on a busy machine too
        for (int64_t i = 0; i < n; i++)
            sum += exp(staged[i] - top);
        double shift = log(sum);
        for (int64_t i = 0; i < n; i++)
            job->y[start + i * step] = (float)(staged[i] - top - shift);
    }
    return NULL;
}

OPSPEC_KERNEL(log_softmax, .dtypes = OPSPEC_F32, .options = "threads") {
    if (call->invalid)
        return opspec_invalid(call, "%s", call->invalid);
    const opspec_tensor *x = call->in[0];
    if (x->rank == 0)
        return opspec_unsupported(call, "a scalar");
    if (x->count == 0)
        return OPSPEC_OK;
    int64_t axis = opspec_axis(call, "axis", x), n = x->shape[axis], rows = x->count / n;
    const opspec_attr *option = opspec_find(call->options, "threads");
    int64_t wanted = option && option->ints && option->ints[0] > 0 ? option->ints[0] : 4;
    int threads = x->count < GRAIN ? 1 : (int)least(least(wanted, rows), MAX_THREADS);
    float *scratch = malloc(threads * n * sizeof *scratch);
    if (!scratch)
        return opspec_unsupported(call, "the rows are too long");
    Job job = {x->data, call->out[0]->data, scratch, rows, n, count_after(x, axis), faulty()};
    run_threads(normalise, &job, threads);
    free(scratch);
    return OPSPEC_OK;
}
