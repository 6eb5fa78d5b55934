#include "lane/trial.h"

#include "lane/inputs.h"
#include "lane/memory.h"
#include "lane/referee.h"
#include "lane/verdict.h"
#include "tensor/poison.h"

enum { PRINTED_LINES = 12 };

static void add_printed(const Bout *bout, Entry *entry) {
    if (!status_is_failure(reason_status(entry->finding.reason)))
        return;
    if (entry->exchange.reply.trace)
        finding_add(bout, &entry->finding, entry->exchange.reply.trace);
    if (!entry->exchange.printed)
        return;
    Strings lines = strings_split(&bout->lane->data, entry->exchange.printed, "\n");
    Text remark = {0};
    text_add(&remark, lines.count > PRINTED_LINES ? "it printed, at the end:" : "it printed:");
    for (int i = MAX(lines.count - PRINTED_LINES, 0); i < lines.count; i++)
        text_format(&remark, "\n  | %s", lines.items[i]);
    finding_add(bout, &entry->finding, text_finish(&remark, &bout->lane->data));
}

// For outputs that no comparison goes over element by element.
static void demand_written(const Bout *bout, Entry *entry) {
    const Tensor *outputs = entry->exchange.outputs;
    if (!outputs || reason_status(entry->finding.reason) != STATUS_PASS)
        return;
    for (int i = 0; i < bout->test_case->problem.out_count; i++) {
        if (outputs[i].data && has_unwritten(&outputs[i])) {
            entry->finding = finding_of(bout, REASON_MISMATCH,
                                        "%s: some elements were never written", outputs[i].name);
            return;
        }
    }
}

// An entry that is not to be judged because its baseline gave nothing. One that cannot run here
// at all is no more a fault than the implementation's own absence would be.
static Finding lack_baseline(const Bout *bout) {
    const Entry *baseline = bout->baseline;
    Reason reason = baseline->finding.reason;
    return finding_of(bout, reason_status(reason) == STATUS_SKIP ? reason : REASON_BASELINE,
                      "the baseline, %s, gave no result: %s", baseline->implementation->name,
                      baseline->finding.message ? baseline->finding.message
                                                : "it refused the case");
}

static void execute_and_judge(Bout *bout, Entry **entries, int count) {
    const Entry *baseline = bout->baseline;
    bool has_referee = bout_has_referee(bout);
    bool lacks_baseline =
        baseline && (baseline->finding.reason || !(has_referee || baseline->exchange.outputs));
    for (int i = 0; i < count; i++) {
        Entry *entry = entries[i];
        entry_execute(bout, entry);
        if (lacks_baseline && !entry->finding.reason && entry->exchange.outputs)
            entry->finding = lack_baseline(bout);
    }
    judge_entries(bout, entries, count);
    for (int i = 0; i < count; i++) {
        Entry *entry = entries[i];
        if (has_referee || bout->test_case->baseline_kind == BASELINE_NONE)
            demand_written(bout, entry);
        if (has_referee && !entry->finding.reason && entry->exchange.outputs)
            entry->finding = referee_judge(bout, entry);
        add_printed(bout, entry);
    }
}

// A crash has cost the worker already. For other failures, slow starts must not add up.
static bool needs_replay(const Bout *bout, const Entry *entry) {
    Reason reason = entry->finding.reason;
    bool is_kernels_fault = reason_status(reason) == STATUS_FAIL || reason == REASON_CRASH;
    return is_kernels_fault && !entry->exchange.was_fresh && !entry_is_xfail(entry, reason) &&
           (reason == REASON_CRASH ||
            (entry_worker_is_cheap(bout, entry) && memory_allows_replay(bout->test_case)));
}

// An earlier case may have damaged the worker's heap, so a failure is tried again in a new one.
// Whatever happens there, it stays a failure.
static void replay(Bout *bout, Entry *entry) {
    Result *result = entry->result, before = *result;
    Entry alone = *entry;
    entry_replace_worker(bout, entry);
    execute_and_judge(bout, &(Entry *){&alone}, 1);
    *result = before;

    Reason reason = alone.finding.reason;
    if (reason == entry->finding.reason)
        *entry = alone;
    else if (reason_status(reason) == STATUS_PASS)
        finding_add(
            bout, &entry->finding,
            arena_format(
                bout->arena,
                "alone in a new process it passed: it varies from run to run, or an earlier "
                "case damaged the process\njust before it ran %s",
                entry->exchange.previous));
    else
        finding_add(bout, &entry->finding,
                    arena_format(bout->arena, "alone in a new process it was %s: %s",
                                 reason_name(reason), alone.finding.message));
}

bool run_trial(Bout *bout, Entry **entries, int count) {
    Arena *data = &bout->lane->data;
    arena_reset(data);
    Text why = {0};
    if (!inputs_make(bout->test_case, &bout->data, data, &why)) {
        for (int i = 0; i < count; i++) {
            entries[i]->exchange = (Exchange){0};
            entries[i]->finding =
                finding_of(bout, REASON_INTERNAL, "an input cannot be read: %s", text_string(&why));
        }
        text_free(&why);
        return false;
    }
    if (bout->baseline && !bout->baseline->is_decided && !bout_has_referee(bout)) {
        entry_execute(bout, bout->baseline);
        demand_written(bout, bout->baseline);
        add_printed(bout, bout->baseline);
    }
    execute_and_judge(bout, entries, count);
    for (int i = 0; i < count; i++)
        if (needs_replay(bout, entries[i]))
            replay(bout, entries[i]);
    return true;
}
