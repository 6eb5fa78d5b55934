#include "lane/bout.h"

#include <math.h>

#include "lane/bench.h"
#include "lane/explain.h"
#include "lane/hashes.h"
#include "lane/trial.h"
#include "operator/model.h"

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
        entry->result->seed = bout->data.seed;
        entry->result->kernel = arena_string(bout->arena, entry->exchange.reply.kernel);
        described[described_count++] = entry;
    }
    record_hashes(bout, has_inputs, described, described_count);
}

static bool is_kernels_failure(Reason reason) {
    return reason_status(reason) == STATUS_FAIL || reason == REASON_CRASH ||
           reason == REASON_TIMEOUT;
}

// The first trial that does not pass decides. A pass is weak only if it was in every trial, but
// matching a NaN says nothing of the numbers.
static void take_finding(Bout *bout, Entry *entry, bool is_first) {
    Result *result = entry->result;
    const Finding *finding = &entry->finding;
    bool passed = has_passed(entry);
    result->worst = passed ? fmax(result->worst, finding->worst) : finding->worst;
    if (passed) {
        bool is_special = bout->data.further && bout->data.further->is_special;
        if (is_first || (!finding->reason && !is_special)) {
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

static bool has_only_auto(const Settings *settings, const Problem *problem) {
    for (int i = 0; i < problem->out_count; i++)
        if (problem->out[i] && settings->tolerances[i].kind != TOLERANCE_AUTO)
            return false;
    return true;
}

// Whether a known fault, of the entry's library or the baseline, keeps it from the further run.
static bool is_spared(const Bout *bout, Entry *entry) {
    const Implementation *sides[] = {entry->implementation,
                                     bout->baseline ? bout->baseline->implementation : NULL};
    const FurtherRun *run = bout->data.further;
    for (size_t i = 0; i < LENGTH(sides) && sides[i]; i++) {
        const char *fault = implementation_known_fault(sides[i], &bout->test_case->problem, run);
        if (fault) {
            entry->spared = arena_format(bout->arena, "not run with %s: %s is known to %s",
                                         run->data, sides[i]->name, fault);
            return true;
        }
    }
    return false;
}

static bool takes_part(const Bout *bout, Entry *entry) {
    const Problem *problem = &bout->test_case->problem;
    const Settings *settings = &entry->settings;
    const FurtherRun *run = bout->data.further;
    if (entry->is_decided || data_set_is_own(&bout->data))
        return !entry->is_decided;
    // What a spec expects, it expects of the case's own data alone.
    if (settings->expect.outputs || settings->expect.error)
        return false;
    if (bout->data.probe)
        return has_only_auto(settings, problem) && sums_can_be_exact(problem, &settings->precision);
    if (run && ((run->is_special && settings->is_finite) ||
                (run->needs_auto && !has_only_auto(settings, problem))))
        return false;
    return !run || !is_spared(bout, entry);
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

static DataSet own_data(const Bout *bout, int64_t step) {
    return (DataSet){first_seed(&bout->lane->config, bout->test_case) + (uint64_t)step,
                     bout->job->variant};
}

static void run_seeds(Bout *bout, Entry *entries, int count) {
    const LaneConfig *config = &bout->lane->config;
    Entry **open = ARENA_NEW(bout->arena, Entry *, count);
    int64_t seeds = bout->test_case->has_seed ? 1 : config->seed_count;
    for (int64_t step = 0; step < seeds; step++) {
        bout->data = own_data(bout, step);
        bout->longest_sum = 0;
        if (!try_entries(bout, entries, count, open, step == 0))
            break;
        while (data_set_next(&bout->data, bout->test_case, bout->longest_sum, &bout->lane->data))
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
    bout->data = own_data(bout, 0);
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
