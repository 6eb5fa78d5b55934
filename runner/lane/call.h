// One run of one kernel: in a worker, or for the reference in the lane itself.
#pragma once

#include "lane/job.h"

// What a worker is to compute. It need not be the job's own case.
typedef struct Call {
    const Problem *problem;
    Operand *operands; // as in Case: the problem's tensors, with their data and layouts
    int operand_count;
    const char *invalid; // as in Case
} Call;

Call call_of_case(const Case *test_case);

// The request, in the trial's arena, with the implementation's options and precision. `repeat`
// counts the runs on the same data from 1.
Request make_request(const JobState *job, const ImplState *impl, const Call *call, Duty duty,
                     int64_t repeat);

// Has the implementation's worker answer the request within its timeout. The outputs are in
// `arena`.
KernelRun call_worker(JobState *job, const ImplState *impl, const Request *request, Arena *arena);

// Runs the job's case on the trial's inputs, as a kernel under test or as the baseline.
KernelRun call_kernel(JobState *job, const ImplState *impl, int64_t repeat, Arena *arena);

// Runs the baseline's NAME_check on the trial's inputs and these outputs.
Reply call_check_function(JobState *job, const Tensor *outputs);

// Runs the reference as an implementation, with its results rounded and stored.
KernelRun call_reference(const Case *test_case, const Precision *precision, double timeout,
                         Arena *arena);

static inline bool runs_stepwise(const Implementation *implementation, const Problem *problem) {
    return problem->op->formula && !implementation->plugin &&
           !implementation_is_reference(implementation);
}

// As call_kernel(), for one that does.
KernelRun call_stepwise(JobState *job, const ImplState *impl, int64_t repeat, Arena *arena);

// As implementation_known_fault(), of any of the formula's steps.
const char *stepwise_known_fault(const Implementation *implementation, const Problem *problem,
                                 const FurtherRun *further, Arena *arena);

// A script that serves as a baseline computes in f64, so it gets a case in another form than a
// kernel under test does.
static inline bool baseline_is_widened(const Implementation *baseline) {
    return baseline->is_script && baseline->plugin;
}

// The same call with contiguous operands, and floats in f64. Given `outputs`, one for each slot,
// the outputs come with those data, in memory of their own.
Call widen_call(Call call, const Tensor *outputs, Arena *arena);

// The bytes that a widened case takes, in the lane and its worker together.
double widened_memory(const Case *test_case);
