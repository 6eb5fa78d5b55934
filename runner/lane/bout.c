#include "lane/bout.h"

#include <math.h>

#include "lane/bench.h"
#include "lane/explain.h"
#include "lane/hashes.h"
#include "lane/trial.h"

static bool has_passed(const Entry *entry) {
    return reason_status(entry->finding.reason) == STATUS_PASS;
}

// Runs a trial. A result describes its first one, or else the one that did not pass.
static void run_and_record(Bout *bout, Entry **entries, int count, bool is_first) {
    bool has_inputs = run_trial(bout, entries, count);
    Entry **described = ARENA_NEW(&bout->lane->data, Entry *, count);
    int described_count = 0;
    for (int i = 0; i < count; i++) {
        Entry *entry = entries[i];
        if (!is_first && has_passed(entry))
            continue;
        entry->result->seed = bout->seed;
        entry->result->kernel = arena_string(bout->arena, entry->exchange.reply.kernel);
        described[described_count++] = entry;
    }
    record_hashes(bout, has_inputs, described, described_count);
}

static bool is_kernels_failure(Reason reason) {
    return reason_status(reason) == STATUS_FAIL || reason == REASON_CRASH ||
           reason == REASON_TIMEOUT;
}

// The first trial that does not pass decides. A pass is weak only if it was in every trial.
static void take_finding(Bout *bout, Entry *entry, bool is_first) {
    Result *result = entry->result;
    const Finding *finding = &entry->finding;
    bool passed = has_passed(entry);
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
    entry_decide(entry);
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
    run_and_record(bout, open, open_count, is_first);
    for (int i = 0; i < open_count; i++)
        take_finding(bout, open[i], is_first);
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
    run_and_record(bout, timed, timed_count, false);
    for (int i = 0; i < timed_count; i++) {
        Entry *entry = timed[i];
        if (has_passed(entry)) {
            bench_record(bout, entry);
            continue;
        }
        finding_add(bout, &entry->finding,
                    "found by --bench, which runs a kernel many times after one `prepare`");
        take_finding(bout, entry, false);
    }
}

void bout_run(Bout *bout, Entry *entries, int count) {
    run_seeds(bout, entries, count);
    if (bout->lane->config.bench)
        run_timed_trial(bout, entries, count);
    arena_reset(&bout->lane->data);
}
