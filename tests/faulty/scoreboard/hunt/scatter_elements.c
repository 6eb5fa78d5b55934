// Fault: the threads share out the updates instead of their targets, and add without a lock, so
// updates to one element get lost.
#include "common.h"

enum { THREADS = 4, GRAIN = 2048, YIELDS = 8 };

typedef struct {
    const int64_t *targets;
    const float *updates;
    float *y;
    int64_t count;
    bool add, fault;
} Job;

static void *scatter(void *argument) {
    const Share *share = argument;
    const Job *job = share->job;
    int yields = job->fault && share->threads > 1 ? YIELDS : 0;
    for (int64_t i = 0; i < job->count; i++) {
        int64_t target = job->targets[i];
        int64_t owner = job->fault ? i * share->threads / job->count : target % share->threads;
        if (owner != share->thread)
            continue;
        float value = job->add ? job->y[target] + job->updates[i] : job->updates[i];
        if (yields > 0) { // so that the threads overlap on a busy machine too
            yields--;
            sched_yield();
        }
        job->y[target] = value;
    }
    return NULL;
}

static bool find_targets(const opspec_tensor *x, const opspec_tensor *indices, int64_t axis,
                         int64_t *targets) {
    for (int64_t i = 0; i < indices->count; i++) {
        int64_t at[OPSPEC_MAX_RANK] = {0}, rest = i;
        for (int j = x->rank - 1; j >= 0; j--) {
            at[j] = rest % indices->shape[j];
            rest /= indices->shape[j];
        }
        if ((at[axis] = index_at(indices, i, x->shape[axis])) < 0)
            return false;
        targets[i] = opspec_offset(x, at);
    }
    return true;
}

OPSPEC_KERNEL(scatter_elements, .dtypes = OPSPEC_F32) {
    if (call->invalid)
        return opspec_invalid(call, "%s", call->invalid);
    const char *reduction = opspec_text(call, "reduction");
    bool add = strcmp(reduction, "add") == 0;
    if (!add && strcmp(reduction, "none") != 0)
        return opspec_unsupported(call, "the reduction %s", reduction);
    const opspec_tensor *x = call->in[0], *indices = call->in[1];
    int64_t *targets = malloc((indices->count + 1) * sizeof *targets);
    if (!targets)
        return opspec_unsupported(call, "too many updates");
    bool valid = find_targets(x, indices, opspec_axis(call, "axis", x), targets);
    if (valid && x->count > 0) {
        Job job = {targets, call->in[2]->data, call->out[0]->data, indices->count, add, faulty()};
        memcpy(job.y, x->data, x->count * sizeof *job.y);
        run_threads(scatter, &job, job.count < GRAIN ? 1 : THREADS);
    }
    free(targets);
    return valid ? OPSPEC_OK : opspec_invalid(call, "an index is out of range");
}
