#include "lane/entry.h"

#include <math.h>
#include <signal.h>

#include <xxhash.h>

#include "judge/judge.h"
#include "lane/inputs.h"
#include "lane/local.h"
#include "lane/signature.h"
#include "lane/widen.h"

enum { DEFAULT_TIMEOUT = 60 };

// Timing repeats a slow kernel fewer times than this, and a quick one for under a second.
enum { TIMED_RUNS = 10 };

Finding finding_of(const Bout *bout, Reason reason, const char *format, ...) {
    Text message = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&message, format, arguments);
    va_end(arguments);
    return (Finding){reason, text_finish(&message, bout->arena), NAN};
}

void finding_add(const Bout *bout, Finding *finding, const char *line) {
    finding->message = arena_format(bout->arena, "%s\n%s", finding->message, line);
}

double entry_timeout(const Bout *bout, const Entry *entry) {
    double asked = entry->settings.timeout, cap = bout->lane->config.timeout;
    if (asked > 0)
        return cap > 0 ? MIN(asked, cap) : asked;
    return cap > 0 ? cap : DEFAULT_TIMEOUT;
}

bool entry_is_xfail(const Entry *entry, Reason reason) {
    return entry->settings.xfail.reason && !entry->finding.is_mistake &&
           (entry->settings.xfail.covers & 1U << reason);
}

static Remote *find_worker(const Bout *bout, const Entry *entry) {
    return crew_worker(&bout->lane->crew, entry->implementation, entry->settings.options,
                       bout->arena);
}

void entry_replace_worker(Bout *bout, const Entry *entry) {
    remote_stop(find_worker(bout, entry));
}

bool entry_worker_is_cheap(const Bout *bout, const Entry *entry) {
    return remote_is_cheap(find_worker(bout, entry));
}

static Finding find_readiness(const Bout *bout, const Remote *remote) {
    const Greeting *greeting = &remote->greeting;
    if (greeting->readiness == WORKER_READY)
        return (Finding){.worst = NAN};
    if (greeting->readiness == WORKER_STARVED)
        return finding_of(bout, REASON_INTERNAL, "%s", greeting->message);
    return finding_of(bout, greeting->readiness == WORKER_DEAD ? REASON_CRASH : REASON_UNAVAILABLE,
                      "%s", greeting->message);
}

// Rules can ask for the instruction set in effect, and can also set the option that decides it.
// So the rules that need no facts pick a worker, whose facts then settle the options for good.
static Finding apply_rules(Bout *bout, Entry *entry) {
    ImplFacts facts = {entry->implementation};
    entry->settings = case_settings(bout->test_case, &facts);
    if (implementation_is_reference(entry->implementation))
        return (Finding){.worst = NAN};
    const Remote *remote = find_worker(bout, entry);
    for (int round = 0; round < 2 && bout->test_case->rule_count; round++) {
        const Attr *options = entry->settings.options;
        facts.version = remote->greeting.version;
        facts.isa = remote->greeting.isa;
        entry->settings = case_settings(bout->test_case, &facts);
        if (round)
            entry->settings.options = options;
        remote = find_worker(bout, entry);
    }
    entry->result->version = arena_string(bout->arena, remote->greeting.version);
    entry->result->isa = arena_string(bout->arena, remote->greeting.isa);
    entry->result->hardware = arena_string(bout->arena, remote->greeting.hardware);
    return find_readiness(bout, remote);
}

static Finding lack_expected_error(const Bout *bout, const char *invalid) {
    return finding_of(bout, REASON_BAD_EXPECTATION,
                      "no error is expected, but the case is invalid: %s", invalid);
}

static void find_obstacle(Bout *bout, Entry *entry) {
    const Case *test_case = bout->test_case;
    entry->finding = apply_rules(bout, entry);
    if (entry->settings.skip)
        entry->finding = finding_of(bout, REASON_REQUESTED, "%s", entry->settings.skip);
    if (entry->finding.reason)
        return;
    if (!implementation_has(entry->implementation, test_case->problem.op) &&
        entry != bout->baseline)
        entry->finding = finding_of(bout, REASON_UNSUPPORTED, "%s has no %s",
                                    entry->implementation->name, test_case->problem.op->name);
    else if (test_case->invalid && !entry->settings.expect.error)
        entry->finding = lack_expected_error(bout, test_case->invalid);
}

void entry_admit(Bout *bout, Entry *entry) {
    find_obstacle(bout, entry);
    if (entry->finding.reason)
        entry_decide(entry);
}

void entry_decide(Entry *entry) {
    entry->is_decided = true;
    entry->result->reason = entry->finding.reason;
    entry->result->message = entry->finding.message;
}

// `judged` is NULL, or the outputs that the baseline is to check.
static Request make_request(const Bout *bout, const Entry *entry, int64_t run,
                            const Tensor *judged) {
    const Case *test_case = bout->test_case;
    const Problem *problem = &test_case->problem;
    StepCall *steps = ARENA_NEW(&bout->lane->data, StepCall, problem->step_count);
    for (int i = 0; i < problem->step_count; i++) {
        const Step *step = &problem->steps[i];
        steps[i] = (StepCall){step->op ? step->op->name : "accumulate", step->attrs};
    }
    Signature signature = {0};
    Operand *operands = test_case->operands;
    if (entry->implementation->is_script)
        signature = signature_of(test_case, &bout->lane->data);
    if (entry == bout->baseline && baseline_is_widened(entry->implementation)) {
        signature.duty = judged ? DUTY_CHECK : DUTY_BASELINE;
        operands = widen_operands(test_case, judged, &bout->lane->data);
    }
    if (bout->is_timed && entry != bout->baseline && run == 1)
        signature.duty = DUTY_TIMED;
    const Precision *declared = &entry->settings.precision;
    return (Request){
        .op = operator_kernel_name(problem->op),
        .backward = problem->backward,
        .invalid = test_case->invalid,
        .order = XXH3_64bits_withSeed(&run, sizeof run, bout->data.seed),
        .idle_cores = parallel_idle_cores(),
        .attrs = problem->attrs,
        .options = entry->settings.options,
        .precision = {declared->accumulate, declared->operands, declared->intermediates},
        .in_count = problem->in_count,
        .dy_count = problem->dy_count,
        .out_count = problem->out_count,
        .steps = steps,
        .step_count = problem->step_count,
        .operands = operands,
        .operand_count = test_case->operand_count,
        .signature = signature};
}

// Other workers' threads may still spin, or have work of their own.
static Exchange call_alone(Bout *bout, Remote *remote, const Request *request, double timeout,
                           Arena *arena) {
    crew_signal_others(&bout->lane->crew, remote, SIGSTOP);
    Exchange exchange = remote_call(remote, request, TIMED_RUNS * timeout + 1, arena);
    crew_signal_others(&bout->lane->crew, remote, SIGCONT);
    return exchange;
}

static Exchange call_in_turn(Bout *bout, Remote *remote, const Request *request, double timeout,
                             Arena *arena) {
    if (request->signature.duty == DUTY_TIMED)
        return call_alone(bout, remote, request, timeout, arena);
    bool needs_turn = remote->greeting.on_device && !remote->greeting.emulated;
    if (needs_turn)
        turns_take(&bout->lane->gpu);
    Exchange exchange = remote_call(remote, request, timeout, arena);
    if (needs_turn)
        turns_give_back(&bout->lane->gpu);
    return exchange;
}

static Exchange run_once(Bout *bout, const Entry *entry, int64_t run, Arena *arena) {
    double timeout = entry_timeout(bout, entry);
    Exchange exchange;
    if (implementation_is_reference(entry->implementation)) {
        exchange = local_call(bout->test_case, &entry->settings.precision, timeout, arena);
    } else {
        Remote *remote = find_worker(bout, entry);
        if (!remote->channel)
            return remote_absence(remote, arena);
        Request request = make_request(bout, entry, run, NULL);
        exchange = call_in_turn(bout, remote, &request, timeout, arena);
        exchange.previous = remote_note_case(remote, bout->job->id_stem, arena);
    }
    entry->result->trials++;
    entry->result->seconds += exchange.reply.seconds;
    return exchange;
}

Exchange entry_check(Bout *bout, const Tensor *outputs) {
    const Entry *baseline = bout->baseline;
    Arena *arena = &bout->lane->data;
    Remote *remote = find_worker(bout, baseline);
    if (!remote->channel)
        return remote_absence(remote, arena);
    Request request = make_request(bout, baseline, 1, outputs);
    request.op = arena_format(arena, "%s%s_check", request.op, request.backward ? "_backward" : "");
    request.backward = false;
    return call_in_turn(bout, remote, &request, entry_timeout(bout, baseline), arena);
}

static ErrorKind error_kind(int status) {
    switch (status) {
    case OPSPEC_UNSUPPORTED:
        return ERROR_UNIMPLEMENTED;
    case OPSPEC_INVALID_ARGUMENT:
        return ERROR_INVALID_ARGUMENT;
    case OPSPEC_OUT_OF_MEMORY:
        return ERROR_OUT_OF_MEMORY;
    default:
        return ERROR_OTHER;
    }
}

static Finding weigh_refusal(const Bout *bout, const ExpectedError *expected, const Reply *reply) {
    const char *message = reply->message ? reply->message : "";
    ErrorKind kind = error_kind(reply->status);
    if (kind == ERROR_UNIMPLEMENTED && !(expected && expected->kind == ERROR_UNIMPLEMENTED))
        return finding_of(bout, REASON_UNSUPPORTED, "%s", message);
    if (!expected)
        return finding_of(bout, REASON_UNEXPECTED_ERROR, "refused the case (%s): %s",
                          error_kind_name(kind), message);
    Text wanted = {0};
    Finding finding = {.worst = NAN};
    if (!expected_error_matches(expected, kind, message, &wanted))
        finding = finding_of(bout, REASON_WRONG_ERROR,
                             "refused the case, but not as expected\n"
                             "  expected  %s\n  actual    \"%s\" (%s)",
                             text_string(&wanted), message, error_kind_name(kind));
    text_free(&wanted);
    return finding;
}

// A mistake in a kernel's code, such as an undefined name, stops valid cases as well. It is no
// refusal, unless the spec asks for its very words.
static Finding weigh_slip(const Bout *bout, const ExpectedError *expected, const Reply *reply) {
    if (!expected || expected->message || expected->contains || expected->regex)
        return weigh_refusal(bout, expected, reply);
    return finding_of(bout, REASON_WRONG_ERROR,
                      "a refusal was expected, but this is a mistake in the kernel's code: %s",
                      reply->message);
}

static Finding as_mistake(Finding finding) {
    finding.is_mistake = true;
    return finding;
}

// All that can be said of a run without looking at its outputs.
static Finding weigh(const Bout *bout, const Entry *entry, const Exchange *exchange) {
    const Reply *reply = &exchange->reply;
    const ExpectedError *expected = entry->settings.expect.error;
    if (exchange->ending != ENDING_REPLIED)
        return finding_of(bout, exchange->ending == ENDING_CRASHED ? REASON_CRASH : REASON_TIMEOUT,
                          "%s %s", entry->implementation->name, reply->message);
    if (reply->damage)
        return finding_of(bout, REASON_MEMORY, "%s", reply->damage);
    if (reply->verdict == REASON_WRONG_ERROR)
        return as_mistake(weigh_slip(bout, expected, reply));
    if (reply->verdict == REASON_UNEXPECTED_ERROR) // it breaks the calling convention
        return as_mistake(finding_of(bout, reply->verdict, "%s", reply->message));
    if (reply->verdict)
        return finding_of(bout, reply->verdict, "%s", reply->message);
    if (reply->status != OPSPEC_OK)
        return weigh_refusal(bout, expected, reply);
    const char *invalid = expected ? case_fault(bout->test_case, &bout->lane->data) : NULL;
    if (expected)
        return finding_of(bout, REASON_MISSING_ERROR, "an error was expected, but the case ran%s%s",
                          invalid ? "\nit is invalid: " : "", invalid ? invalid : "");
    return (Finding){.worst = NAN};
}

static Finding weigh_repeat(const Bout *bout, const Entry *entry, const Exchange *again,
                            int64_t run) {
    Finding finding = weigh(bout, entry, again);
    if (finding.reason == REASON_UNSUPPORTED)
        return finding_of(bout, REASON_NONDETERMINISTIC,
                          "run %lld refused what the first had taken: %s", (long long)run,
                          finding.message);
    Text difference = {0};
    for (int i = 0; !finding.reason && again->outputs && i < bout->test_case->problem.out_count;
         i++)
        if (again->outputs[i].data &&
            describe_difference(&entry->exchange.outputs[i], &again->outputs[i], &difference))
            finding = finding_of(bout, REASON_NONDETERMINISTIC, "%s", text_string(&difference));
    text_free(&difference);
    return finding;
}

void entry_execute(Bout *bout, Entry *entry) {
    const char *invalid = case_fault(bout->test_case, &bout->lane->data);
    if (invalid && !entry->settings.expect.error) {
        entry->exchange = (Exchange){0};
        entry->finding = lack_expected_error(bout, invalid);
        return;
    }
    entry->exchange = run_once(bout, entry, 1, &bout->lane->data);
    entry->finding = weigh(bout, entry, &entry->exchange);
    Arena scratch = {0};
    for (int64_t run = 2; run <= entry->settings.expect.repeats && !entry->finding.reason; run++) {
        Exchange again = run_once(bout, entry, run, &scratch);
        entry->finding = weigh_repeat(bout, entry, &again, run);
        entry->exchange.printed = arena_string(&bout->lane->data, again.printed);
        arena_reset(&scratch);
    }
    arena_free(&scratch);
}
