// The reference as an implementation, which runs in the lane itself.
#include "base/clock.h"
#include "lane/call.h"
#include "operator/output_sink.h"

KernelRun call_reference(const Case *test_case, const Precision *precision, double timeout,
                         Arena *arena) {
    KernelRun run = {.was_fresh = true};
    const char *invalid = case_fault(test_case, arena);
    if (invalid) {
        run.reply = (Reply){OPSPEC_INVALID_ARGUMENT, invalid};
        return run;
    }
    const Problem *problem = &test_case->problem;
    OutputSink store = output_sink(ARENA_NEW(arena, Tensor, problem->out_count));
    for (int i = 0; i < problem->out_count; i++) {
        if (!problem->out[i])
            continue;
        store.outputs[i] = *problem->out[i];
        store.outputs[i].data = arena_alloc(arena, tensor_bytes(problem->out[i]), 1);
    }
    double start = clock_now();
    Arena scratch = {0};
    bool is_in_time = reference_run(problem, precision, start + timeout, &scratch, &store.sink);
    arena_free(&scratch);
    if (is_in_time) {
        run.outputs = store.outputs;
        run.has_choice = store.has_choice || problem->op->follows_answers;
        run.reply.seconds = clock_now() - start;
    } else {
        run.ending = ENDING_TIMED_OUT;
        run.reply.message = arena_format(arena, "gave no answer within %g s", timeout);
    }
    return run;
}
