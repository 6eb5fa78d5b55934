// What a Python baseline gives beside its values: inputs, the shapes of its outputs, and how far
// rounding moves them.
#include "base/clock.h"
#include "lane/call.h"
#include "operator/evaluator.h"
#include "operator/tile.h"
#include "tensor/noise.h"

static KernelRun call_baseline(JobState *job, Call call, Duty duty, const EvaluatorRun *run,
                               Arena *arena) {
    Dtype *dtypes = ARENA_NEW(arena, Dtype, call.operand_count);
    for (int i = 0; i < call.operand_count; i++)
        dtypes[i] = job->test_case->operands[i].tensor.dtype;
    Request request = make_request(job, job->baseline, &call, duty, 1);
    request.rounding = (Rounding){run->run, problem_has_random_floats(call.problem), dtypes,
                                  precision_stage_type(run->precision)};
    request.precision = (opspec_precision){run->precision->accumulate, run->precision->operands,
                                           run->precision->intermediates};
    return call_worker(job, job->baseline, &request, arena);
}

// Why a run gave no results, or NULL.
static const char *find_trouble(const JobState *job, const KernelRun *run) {
    const Reply *reply = &run->reply;
    if (run->ending == ENDING_REPLIED && reply->status == OPSPEC_OK && !reply->verdict &&
        !reply->damage)
        return NULL;
    const char *why = reply->damage ? reply->damage : reply->message;
    return arena_format(job->arena, "the baseline, %s, gave no result: %s%s%s",
                        job->baseline->implementation->name, why ? why : "it refused the case",
                        reply->trace ? "\n" : "", reply->trace ? reply->trace : "");
}

static bool has_declined(const KernelRun *run) {
    return run->ending == ENDING_REPLIED && run->reply.status == OPSPEC_UNSUPPORTED &&
           !run->reply.verdict;
}

// A weighted sum of all finite results, and that of their magnitudes.
typedef struct Fingerprint {
    double sum, size;
} Fingerprint;

static Fingerprint fingerprint_of(const Problem *problem, const Tensor *outputs) {
    Fingerprint print = {0};
    double values[TILE_SIZE];
    for (int output = 0; output < problem->out_count; output++) {
        int64_t scalars = problem->out[output] ? tensor_scalars(&outputs[output]) : 0;
        for (int64_t first = 0; first < scalars; first += TILE_SIZE) {
            int64_t count = MIN(TILE_SIZE, scalars - first);
            dtype_load(outputs[output].dtype, outputs[output].data, first, count, values);
            for (int64_t i = 0; i < count; i++) {
                double value = isfinite(values[i]) ? values[i] : 0;
                print.sum += value * noise_factor((uint64_t)(first + i));
                print.size += fabs(value);
            }
        }
    }
    return print;
}

typedef struct ScriptEvaluator {
    Evaluator evaluator;
    JobState *job;
    Fingerprint exact; // of run 0
} ScriptEvaluator;

static bool gives_floats(const Problem *problem) {
    for (int i = 0; i < problem->out_count; i++)
        if (problem->out[i] && dtype_info(problem->out[i]->dtype)->precision)
            return true;
    return false;
}

// With the data of `problem`, which need not be the case's own.
static Call widened_call(const Case *test_case, const Problem *problem, Arena *arena) {
    Call call = call_of_case(test_case);
    call.operands = arena_copy(arena, call.operands, (size_t)call.operand_count * sizeof(Operand));
    for (Operand *each = call.operands; each < call.operands + call.operand_count; each++)
        if (each->role == ROLE_INPUT || each->role == ROLE_DY)
            each->tensor.data =
                (each->role == ROLE_DY ? problem->dy : problem->in)[each->slot]->data;
    return widen_call(call, NULL, arena);
}

static const char *ask_baseline(Evaluator *evaluator, const EvaluatorRun *run, Tensor *outputs) {
    JobState *job = ((ScriptEvaluator *)evaluator)->job;
    if (clock_now() > run->deadline)
        return evaluation_timed_out;
    Arena arena = {0};
    Call call = widened_call(job->test_case, run->problem, &arena);
    KernelRun answer = call_baseline(job, call, DUTY_MEASURE, run, &arena);
    // Integers can be compared exactly, whatever library has computed them.
    if (!answer.outputs && !gives_floats(run->problem) && data_set_is_own(&job->data))
        answer = call_baseline(job, call, DUTY_BASELINE, run, &arena);
    const char *why = find_trouble(job, &answer);
    evaluator->refusal = answer.ending != ENDING_REPLIED || answer.reply.verdict == REASON_INTERNAL
                             ? REFUSAL_BROKEN
                         : has_declined(&answer) ? REFUSAL_OF_CASE
                                                 : REFUSAL_OF_DATA;
    for (int i = 0; !why && i < run->problem->out_count; i++)
        if (run->problem->out[i])
            tensor_convert(&answer.outputs[i], &outputs[i]);
    arena_free(&arena);
    return why;
}

// What a baseline keeps from call to call would count as rounding. So once in a job, before the
// first run with errors, the exact one is repeated.
static const char *evaluate(Evaluator *evaluator, const EvaluatorRun *run, Tensor *outputs) {
    ScriptEvaluator *script = (ScriptEvaluator *)evaluator;
    JobState *job = script->job;
    if (job->has_repeated_baseline)
        return ask_baseline(evaluator, run, outputs);
    EvaluatorRun exact = *run;
    exact.run = 0;
    const char *why = ask_baseline(evaluator, &exact, outputs);
    if (why)
        return why;
    Fingerprint now = fingerprint_of(run->problem, outputs), before = script->exact;
    script->exact = now;
    if (run->run == 0)
        return NULL;
    if (fabs(now.sum - before.sum) > 0x1p-40 * before.size) {
        evaluator->refusal = REFUSAL_BROKEN;
        return arena_format(
            job->arena,
            "the baseline, %s, gives other results each time that it is called on the same data",
            job->baseline->implementation->name);
    }
    job->has_repeated_baseline = true;
    return ask_baseline(evaluator, run, outputs);
}

Evaluator *baseline_evaluator(JobState *job) {
    Arena *arena = job->trial_arena;
    ScriptEvaluator script = {{evaluate, arena}, job};
    return arena_copy(arena, &script, sizeof script);
}

bool baseline_makes_inputs(const JobState *job) {
    const Case *test_case = job->test_case;
    return test_case->baseline_kind == BASELINE_IMPLEMENTATION && !test_case->invalid &&
           implementation_makes_inputs(test_case->baseline, test_case->problem.op);
}

// The inputs, and for each that the spec leaves open an output like it.
static Call call_for_inputs(const Case *test_case, Arena *arena) {
    Problem *problem = ARENA_NEW(arena, Problem, 1);
    *problem = (Problem){.op = test_case->problem.op,
                         .attrs = test_case->problem.attrs,
                         .in_count = test_case->problem.in_count,
                         .out_count = test_case->problem.in_count};
    Call call = {problem};
    for (int i = 0; i < test_case->operand_count && test_case->operands[i].role == ROLE_INPUT;
         i++) {
        *ARENA_PUSH(arena, call.operands, call.operand_count) = test_case->operands[i];
        call.operands[i].is_scratch = true;
    }
    for (int i = 0, count = call.operand_count; i < count; i++) {
        Operand made = call.operands[i];
        if (test_case->recipes[i].kind != RECIPE_OPERATOR || made.shares != NOT_SHARED ||
            made.tensor.sparse)
            continue;
        made.role = ROLE_OUTPUT;
        made.tensor.data = NULL;
        *ARENA_PUSH(arena, call.operands, call.operand_count) = made;
    }
    return widen_call(call, NULL, arena);
}

static void replace_data(Tensor *input, const Tensor *made, Arena *arena) {
    Tensor rounded = *input;
    rounded.data = arena_bulk(arena, tensor_bytes(input));
    tensor_convert(made, &rounded);
    input->is_random &= memcmp(input->data, rounded.data, tensor_bytes(input)) == 0;
    memcpy(input->data, rounded.data, tensor_bytes(input));
}

static TrialVerdict take_baselines_inputs(JobState *job, Arena *arena) {
    Case *test_case = job->test_case;
    Call call = call_for_inputs(test_case, arena);
    if (!call.operand_count || call.operands[call.operand_count - 1].role != ROLE_OUTPUT)
        return VERDICT_PASS;
    Request request = make_request(job, job->baseline, &call, DUTY_INPUTS, 1);
    request.op = arena_format(arena, "%s_inputs", request.op);
    request.order = data_set_seed(test_case, &job->data);
    KernelRun run = call_worker(job, job->baseline, &request, arena);
    const char *trouble = find_trouble(job, &run);
    if (trouble)
        return make_verdict(job, has_declined(&run) ? REASON_UNSUPPORTED : REASON_BASELINE, "%s",
                            trouble);
    for (int slot = 0; slot < test_case->problem.in_count; slot++)
        if (run.outputs[slot].data)
            replace_data(test_case->problem.in[slot], &run.outputs[slot], arena);
    inputs_settle(test_case, arena);
    return VERDICT_PASS;
}

TrialVerdict make_trial_inputs(JobState *job) {
    Text why = {0};
    if (!inputs_make(job->test_case, &job->data, job->trial_arena, &why))
        return make_verdict(job, REASON_INTERNAL, "an input cannot be read: %s",
                            text_finish(&why, job->trial_arena));
    if (!baseline_makes_inputs(job))
        return VERDICT_PASS;
    if (job->baseline->is_decided)
        return verdict_without_baseline(job);
    Arena arena = {0};
    TrialVerdict verdict = take_baselines_inputs(job, &arena);
    arena_free(&arena);
    return verdict;
}

static TrialVerdict take_shapes(JobState *job) {
    Case *test_case = job->test_case;
    Arena *arena = job->trial_arena;
    Text why = {0};
    if (job->baseline->is_decided)
        return verdict_without_baseline(job);
    job->data = (DataSet){job->impls->result->seed, job->variant};
    TrialVerdict verdict = make_trial_inputs(job);
    if (verdict.reason)
        return verdict;
    Problem forward = test_case->problem;
    forward.backward = false;
    Call call = widen_call(call_of_case(test_case), NULL, arena);
    call.problem = &forward;
    KernelRun run =
        call_baseline(job, call, DUTY_SHAPES, &(EvaluatorRun){.precision = &(Precision){0}}, arena);
    const char *trouble = find_trouble(job, &run);
    if (trouble)
        return make_verdict(job, has_declined(&run) ? REASON_UNSUPPORTED : REASON_BASELINE, "%s",
                            trouble);
    if (!case_take_shapes(test_case, run.reply.results, run.reply.result_count, &why))
        return make_verdict(job, REASON_BASELINE, "the spec does not fit what %s returns\n%s",
                            job->baseline->implementation->name, text_finish(&why, arena));
    return VERDICT_PASS;
}

void infer_shapes(JobState *job) {
    TrialVerdict verdict = VERDICT_PASS;
    for (ImplState *impl = job->impls; impl < job->impls + job->impl_count; impl++) {
        if (impl->is_decided)
            continue;
        if (!verdict.reason)
            verdict = take_shapes(job);
        if (!verdict.reason)
            return;
        impl->verdict = verdict;
        impl_decide(impl);
    }
}
