#include "operator/reference.h"

#include "base/clock.h"
#include "operator/emitter.h"

bool reference_expired(Reference *reference, int64_t work) {
    reference->work += work + 1;
    if (reference->work >= WORK_BETWEEN_CLOCKS) {
        reference->work = 0;
        reference->has_expired = clock_now() > reference->deadline;
    }
    return reference->has_expired;
}

Dtype step_dtypes(const Problem *problem) {
    Dtype dtypes = 0;
    for (int i = 0; i < problem->step_count; i++)
        dtypes |= problem->steps[i].b ? problem->steps[i].b->dtype : 0;
    return dtypes;
}

Dtype reference_integer_type(const Reference *reference) {
    if (reference->problem->backward || !dtype_is_whole(reference->out[0]->dtype))
        return 0;
    Dtype inputs = step_dtypes(reference->problem);
    for (int i = 0; i < reference->problem->in_count; i++)
        inputs |= reference->in[i] ? reference->in[i]->dtype : 0;
    Dtype type = integer_type_for(inputs | reference->out[0]->dtype);
    if (type || !integer_type_for(inputs))
        return type;
    return inputs & OPSPEC_U64 ? OPSPEC_U64 : OPSPEC_I64; // and it saturates to the output's
}

static bool all_random(Tensor *const *tensors, int count) {
    for (int i = 0; i < count; i++)
        if (tensors[i] && !tensors[i]->is_random)
            return false;
    return true;
}

static bool has_results(const Problem *problem) {
    for (int i = 0; i < problem->out_count; i++)
        if (problem->out[i] && tensor_count(problem->out[i]) > 0)
            return true;
    return false;
}

bool reference_run(const Problem *problem, const Precision *precision, double deadline,
                   Arena *arena, Sink *sink) {
    // An empty tensor's other axes can be huge, so no reference should have to loop over them.
    if (!has_results(problem) || problem_data_fault(problem, arena))
        return true;

    Problem whole = *problem;
    whole.out = problem->all_out ? problem->all_out : problem->out;
    problem = &whole;
    Emitter emitter;
    Reference reference = {
        .problem = problem,
        .attrs = problem->attrs,
        .in = problem->in,
        .dy = problem->dy,
        .out = problem->out,
        .model = model_for(problem, precision),
        .arena = arena,
        .is_random = all_random(problem->in, problem->in_count) &&
                     all_random(problem->dy, problem->dy_count),
        .emitter = &emitter,
        .deadline = deadline,
    };
    emitter_open(&emitter, sink, steps_prepare(&reference));
    (problem->backward ? problem->op->backward : problem->op->forward)(&reference);
    if (reference.has_expired)
        return false;
    emitter_flush(&reference);
    sink->longest_sum = reference.longest_sum;
    return true;
}
