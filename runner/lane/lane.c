#include "lane/lane.h"

#include <inttypes.h>
#include <math.h>

#include "lane/admit.h"
#include "lane/bench.h"
#include "lane/bout.h"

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
    } else if (result->status == STATUS_PASS && entry->spared) {
        result->message = result->message
                              ? arena_format(arena, "%s\n%s", result->message, entry->spared)
                              : entry->spared;
    }
}

static void finish_job(const Bout *bout, const Job *job, const Entry *entries) {
    Lane *lane = bout->lane;
    if (lane->config.bench)
        bench_rank(entries->result, job->impl_count);
    for (const Entry *entry = entries; entry < entries + job->impl_count; entry++) {
        settle_status(entry, bout->arena);
        // A witness's specs come and go, and its results reach no report.
        if (status_is_failure(entry->result->status) && !lane->witness)
            entry->result->excerpt = excerpt_of(&job->test_case, &lane->lines, bout->arena);
        add_rerun(&lane->config, threads_to_repeat(bout, entry), entry->result, bout->arena);
    }
}

// One for each implementation. Their results are an array too.
static Entry *start_entries(const LaneConfig *config, const Job *job, Arena *arena) {
    Result *results = ARENA_NEW(arena, Result, job->impl_count);
    Entry *entries = ARENA_NEW(arena, Entry, job->impl_count);
    for (int i = 0; i < job->impl_count; i++) {
        results[i] = start_result(config, job, job->impls[i], arena);
        entries[i] = (Entry){job->impls[i], .result = &results[i]};
    }
    return entries;
}

static void run_within_budget(Bout *bout, Entry *entries, int count) {
    Budget *budget = &bout->lane->memory;
    Claim claim = admit_entries(bout, entries, count);
    bout->spare_memory = claim.spare;
    budget_take(budget, claim.bytes, claim.spare);
    parallel_limit_threads(claim.threads);
    parallel_occupy_core();
    bout_run(bout, entries, count);
    parallel_vacate_core();
    budget_give_back(budget);
}

Result *lane_run(Lane *lane, Job *job, Arena *arena) {
    Case *test_case = &job->test_case;
    Bout bout = {.lane = lane, .job = job, .test_case = test_case, .arena = arena};
    Result unreported = {0};
    Entry baseline = {test_case->baseline, .result = &unreported};
    if (test_case->baseline_kind == BASELINE_IMPLEMENTATION) {
        bout.baseline = &baseline;
        entry_admit(&bout, &baseline);
    }
    Entry *entries = start_entries(&lane->config, job, arena);
    run_within_budget(&bout, entries, job->impl_count);
    finish_job(&bout, job, entries);
    return entries->result;
}

void lane_free(Lane *lane) {
    crew_free(&lane->crew);
    arena_free(&lane->data);
    arena_free(&lane->lines.arena);
}
