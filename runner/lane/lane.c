#include "lane/lane.h"

#include <inttypes.h>
#include <math.h>

#include "lane/bench.h"
#include "lane/explain.h"
#include "lane/inputs.h"
#include "lane/memory.h"
#include "lane/trial.h"

static uint64_t first_seed(const LaneConfig *config, const Case *test_case) {
    return test_case->has_seed ? test_case->seed : config->seed;
}

static Result start_result(const LaneConfig *config, const Job *job,
                           const Implementation *implementation, Arena *arena) {
    const Case *test_case = &job->test_case;
    return (Result){.id = job_result_id(job, implementation, arena),
                    .variant = job->variant,
                    .spec = job->spec,
                    .line = test_case->position.line,
                    .column = test_case->position.column,
                    .case_name = test_case->name,
                    .op = test_case->problem.op->name,
                    .description = test_case->description,
                    .link = test_case->link,
                    .tags = test_case->tags,
                    .params = job->params,
                    .param_count = job->param_count,
                    .impl = implementation->name,
                    .emulated = implementation->emulated,
                    .worst = NAN,
                    .seed = first_seed(config, test_case)};
}

static bool sets_threads(const Entry *entry) {
    return entry && opspec_find(entry->settings.options, "threads");
}

// The lane's share of the cores, if a failure may depend on it, else 0. A rerun is alone and would
// get them all, and a library's bits can differ then. Passes leave it out, to stay the same at any
// -j.
static int64_t threads_to_repeat(const Bout *bout, const Entry *entry) {
    bool matters = status_is_failure(entry->result->status) && entry->result->trials &&
                   entry->implementation->device == DEVICE_CPU &&
                   !implementation_is_reference(entry->implementation);
    return matters && !sets_threads(entry) && !sets_threads(bout->baseline)
               ? bout->lane->crew.threads
               : 0;
}

static void add_rerun(const LaneConfig *config, int64_t threads, Result *result, Arena *arena) {
    Text id = {0}, flags = {0};
    text_add_shell_word(&id, result->id);
    text_add(&flags, config->rerun_flags);
    if (threads)
        text_format(&flags, " --set threads=%" PRId64, threads);
    text_format(&flags, " --seed %" PRIu64, result->seed);
    // An id that starts with a dash, as standard input's does, must follow the flags.
    result->rerun =
        result->id[0] == '-'
            ? arena_format(arena, "%s%s -- %s", config->rerun_command, flags.data, id.data)
            : arena_format(arena, "%s %s%s", config->rerun_command, id.data, flags.data);
    text_free(&id);
    text_free(&flags);
}

Result *lane_lost(const LaneConfig *config, const Job *job, const char *why, Arena *arena) {
    Result *results = ARENA_NEW(arena, Result, job->impl_count);
    for (int i = 0; i < job->impl_count; i++) {
        results[i] = start_result(config, job, job->impls[i], arena);
        results[i].status = STATUS_ERROR;
        results[i].reason = REASON_INTERNAL;
        results[i].message = arena_format(arena, "the process that judges this case %s", why);
        add_rerun(config, 0, &results[i], arena);
    }
    return results;
}

static void decide(Entry *entry) {
    entry->is_decided = true;
    entry->result->reason = entry->finding.reason;
    entry->result->message = entry->finding.message;
}

static void admit(Bout *bout, Entry *entry) {
    entry_admit(bout, entry);
    if (entry->finding.reason)
        decide(entry);
}

static void refuse_for_size(const Bout *bout, Entry *entry, double memory) {
    Text why = {0};
    text_add(&why, "it needs about ");
    text_add_byte_size(&why, memory);
    text_add(&why, ", and all cases together may have ");
    text_add_byte_size(&why, bout->lane->config.max_memory);
    entry->finding = finding_of(bout, REASON_TOO_LARGE, "%s (see --max-memory)", why.data);
    text_free(&why);
    decide(entry);
}

static void record_trial(const Bout *bout, Entry *entry, uint64_t input_hash) {
    Result *result = entry->result;
    const Exchange *exchange = &entry->exchange;
    result->seed = bout->seed;
    result->kernel = arena_string(bout->arena, exchange->reply.kernel);
    result->has_input_hash = true;
    result->input_hash = input_hash;
    result->has_output_hash = exchange->outputs != NULL;
    result->output_hash = 0;
    for (int i = 0; exchange->outputs && i < bout->test_case->problem.out_count; i++)
        if (exchange->outputs[i].data)
            result->output_hash = tensor_hash(&exchange->outputs[i], result->output_hash);
}

static bool is_kernels_failure(Reason reason) {
    return reason_status(reason) == STATUS_FAIL || reason == REASON_CRASH ||
           reason == REASON_TIMEOUT;
}

// The first trial that does not pass decides. A pass is weak only if it was in every trial.
static void take_finding(Bout *bout, Entry *entry, bool is_first, uint64_t input_hash) {
    Result *result = entry->result;
    const Finding *finding = &entry->finding;
    bool passed = reason_status(finding->reason) == STATUS_PASS;
    if (is_first || !passed)
        record_trial(bout, entry, input_hash);
    result->worst = passed ? fmax(result->worst, finding->worst) : finding->worst;
    if (passed) {
        if (is_first || !finding->reason) {
            result->reason = finding->reason;
            result->message = finding->message;
        }
        return;
    }
    if (status_is_failure(reason_status(finding->reason)) &&
        !entry_is_xfail(entry, finding->reason))
        explain_failure(bout, entry);
    decide(entry);
    Witness *witness = bout->lane->witness;
    if (witness && is_kernels_failure(finding->reason))
        witness->see(witness, bout->test_case, entry->implementation, &entry->settings, result);
}

// What a spec expects, it expects of the case's own data alone.
static bool takes_part(const Bout *bout, const Entry *entry) {
    const Problem *problem = &bout->test_case->problem;
    const Expectation *expect = &entry->settings.expect;
    if (entry->is_decided ||
        ((bout->probe || problem->round) && (expect->outputs || expect->error)))
        return false;
    return !bout->probe || probe_applies(&entry->settings, problem);
}

// Runs one trial on the entries that are still open to it. False if there are none.
static bool try_entries(Bout *bout, Entry *entries, int count, Entry **open, bool is_first) {
    int open_count = 0;
    for (Entry *entry = entries; entry < entries + count; entry++)
        if (takes_part(bout, entry))
            open[open_count++] = entry;
    if (!open_count)
        return false;
    uint64_t input_hash = run_trial(bout, open, open_count);
    for (int i = 0; i < open_count; i++)
        take_finding(bout, open[i], is_first, input_hash);
    return true;
}

static void run_further_rounds(Bout *bout, Entry *entries, int count, Entry **open) {
    Problem *problem = &bout->test_case->problem;
    if (bout->test_case->invalid || !leaves_data_to_operator(bout->test_case))
        return;
    for (problem->round = 1; problem->round <= problem->op->further_rounds; problem->round++)
        try_entries(bout, entries, count, open, false);
    problem->round = 0;
}

static void run_seeds(Bout *bout, Entry *entries, int count) {
    const LaneConfig *config = &bout->lane->config;
    Entry **open = ARENA_NEW(bout->arena, Entry *, count);
    int64_t seeds = bout->test_case->has_seed ? 1 : config->seed_count;
    for (int64_t step = 0; step < seeds; step++) {
        bout->seed = first_seed(config, bout->test_case) + (uint64_t)step;
        bout->longest_sum = 0;
        if (!try_entries(bout, entries, count, open, step == 0))
            break;
        run_further_rounds(bout, entries, count, open);
        while ((bout->probe = probe_next(bout->probe, bout->test_case, bout->longest_sum)))
            try_entries(bout, entries, count, open, false);
    }
}

// One more trial, on the first seed. Its outputs are judged too, so that a kernel which skips its
// work or goes wrong when it is run again gets no time.
static void run_timed_trial(Bout *bout, Entry *entries, int count) {
    Entry **timed = ARENA_NEW(bout->arena, Entry *, count);
    int timed_count = 0;
    for (Entry *entry = entries; entry < entries + count; entry++)
        if (bench_admits(entry))
            timed[timed_count++] = entry;
    if (!timed_count)
        return;
    bout->seed = first_seed(&bout->lane->config, bout->test_case);
    bout->is_timed = true;
    uint64_t input_hash = run_trial(bout, timed, timed_count);
    for (int i = 0; i < timed_count; i++) {
        Entry *entry = timed[i];
        if (reason_status(entry->finding.reason) == STATUS_PASS) {
            bench_record(bout, entry);
            continue;
        }
        finding_add(bout, &entry->finding,
                    "found by --bench, which runs a kernel many times after one `prepare`");
        take_finding(bout, entry, false, input_hash);
    }
}

static void settle_status(const Entry *entry, Arena *arena) {
    Result *result = entry->result;
    const Xfail *xfail = &entry->settings.xfail;
    result->status = reason_status(result->reason);
    if (status_is_failure(result->status) && entry_is_xfail(entry, result->reason)) {
        result->status = STATUS_XFAIL;
        result->message = arena_format(arena, "%s\n%s", xfail->reason, result->message);
    } else if (result->status == STATUS_PASS && xfail->reason && xfail->strict) {
        result->status = STATUS_FAIL;
        result->reason = REASON_UNEXPECTED_PASS;
        result->message = arena_format(arena, "it passed, but is marked xfail: %s", xfail->reason);
    }
}

// Admits as many entries as fit the whole budget, and gives the bytes that they need together.
static double admit_all(Bout *bout, Entry *entries, int count) {
    double needed = 0;
    for (Entry *entry = entries; entry < entries + count; entry++) {
        admit(bout, entry);
        if (entry->is_decided)
            continue;
        double memory = memory_needed(bout, entries, entry);
        if (memory > bout->lane->config.max_memory)
            refuse_for_size(bout, entry, memory);
        else
            needed = memory;
    }
    return needed;
}

static void run_entries(Bout *bout, Entry *entries, int count) {
    Lane *lane = bout->lane;
    double needed = admit_all(bout, entries, count);
    bout->spare_memory = needed > 0 ? explain_memory(bout, lane->config.max_memory - needed) : 0;
    budget_take(&lane->memory, needed, bout->spare_memory);
    parallel_occupy_core();
    run_seeds(bout, entries, count);
    if (lane->config.bench)
        run_timed_trial(bout, entries, count);
    arena_reset(&lane->data);
    parallel_vacate_core();
    budget_give_back(&lane->memory);
}

Result *lane_run(Lane *lane, Job *job, Arena *arena) {
    Case *test_case = &job->test_case;
    Bout bout = {.lane = lane, .test_case = test_case, .arena = arena, .id_stem = job->id_stem};
    Result unreported = {0};
    Entry baseline = {.implementation = test_case->baseline, .result = &unreported};
    if (test_case->baseline_kind == BASELINE_IMPLEMENTATION) {
        bout.baseline = &baseline;
        admit(&bout, &baseline);
    }

    Result *results = ARENA_NEW(arena, Result, job->impl_count);
    Entry *entries = ARENA_NEW(arena, Entry, job->impl_count);
    for (int i = 0; i < job->impl_count; i++) {
        results[i] = start_result(&lane->config, job, job->impls[i], arena);
        entries[i] = (Entry){.implementation = job->impls[i], .result = &results[i]};
    }
    run_entries(&bout, entries, job->impl_count);
    if (lane->config.bench)
        bench_rank(results, job->impl_count);
    for (int i = 0; i < job->impl_count; i++) {
        settle_status(&entries[i], arena);
        // A witness's specs come and go, and its results reach no report.
        if (status_is_failure(results[i].status) && !lane->witness)
            results[i].excerpt = excerpt_of(test_case, &lane->lines, arena);
        add_rerun(&lane->config, threads_to_repeat(&bout, &entries[i]), &results[i], arena);
    }
    return results;
}

void lane_free(Lane *lane) {
    crew_free(&lane->crew);
    arena_free(&lane->data);
    arena_free(&lane->lines.arena);
}
