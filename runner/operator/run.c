// reference_run(): sets a reference up, runs it, and hands the last tile over.
#include "operator/emitter.h"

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
