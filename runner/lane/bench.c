// The lane's part in --bench: which kernels are timed, and what their times amount to.
#include "lane/call.h"

static const char *reason_to_withhold(const JobState *job, const ImplState *impl) {
    if (runs_stepwise(impl->implementation, &job->test_case->problem))
        return "it runs the formula's steps one at a time";
    if (impl->result->emulated)
        return "it is emulated, which says nothing of hardware";
    if (implementation_is_reference(impl->implementation))
        return "the reference is no kernel";
    return impl->settings.expect.error ? "the case expects a refusal" : NULL;
}

bool bench_admits(const JobState *job, ImplState *impl) {
    const Xfail *xfail = &impl->settings.xfail;
    if (impl->is_decided || (xfail->reason && xfail->strict))
        return false;
    impl->result->timing.withheld = reason_to_withhold(job, impl);
    return !impl->result->timing.withheld;
}

// Each tensor once, and an output twice if its old contents are read.
static double bytes_moved(const Case *test_case) {
    double bytes = 0;
    for (int i = 0; i < test_case->operand_count; i++) {
        const Operand *operand = &test_case->operands[i];
        const Tensor *tensor = &operand->tensor;
        int passes = operand_is_sent(operand) + (operand->role == ROLE_OUTPUT);
        double indices = tensor->sparse ? 2 * sizeof(int32_t) : 0;
        bytes +=
            passes * (double)tensor_count(tensor) * (dtype_bits(tensor->dtype) / 8.0 + indices);
    }
    return bytes;
}

void bench_record(const JobState *job, ImplState *impl) {
    const Problem *problem = &job->test_case->problem;
    Timing *timing = &impl->result->timing;
    *timing = impl->run.reply.timing;
    timing->bytes = bytes_moved(job->test_case);
    timing->operations = problem->op->operations ? problem->op->operations(problem) : 0;
}

void bench_rank(Result *results, int count) {
    double fastest = INFINITY;
    for (int i = 0; i < count; i++)
        if (results[i].timing.runs)
            fastest = fmin(fastest, results[i].timing.median);
    for (int i = 0; i < count; i++)
        results[i].timing.ratio = results[i].timing.median / fastest;
}
