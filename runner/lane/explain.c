#include "lane/explain.h"

#include "base/clock.h"
#include "judge/diagnosis.h"
#include "lane/dump.h"

static double evidence_memory(const Bout *bout, const Tensor *output) {
    int dumped = bout->lane->config.dump ? sizeof(double) + sizeof(bool) : 0;
    return (double)tensor_scalars(output) * (EVIDENCE_BYTES + dumped);
}

double explain_memory(const Bout *bout, double room) {
    const Problem *problem = &bout->test_case->problem;
    double most = 0;
    for (int i = 0; i < problem->out_count; i++)
        if (problem->out[i] && evidence_memory(bout, problem->out[i]) <= room)
            most = MAX(most, evidence_memory(bout, problem->out[i]));
    return most;
}

static void explain(Bout *bout, Entry *entry, Arena *arena) {
    const Problem *problem = &bout->test_case->problem;
    const Precision *precision = &entry->settings.precision;
    Finding *finding = &entry->finding;
    const Check *failed = finding->reason == REASON_MISMATCH ? finding->failed : NULL;
    double deadline = clock_now() + entry_timeout(bout, entry);
    Evidence evidence;
    bool has_room = !failed || evidence_memory(bout, failed->actual) <= bout->spare_memory;
    if (!has_room)
        finding_add(bout, finding, "--max-memory leaves no room to diagnose it");
    bool has_evidence = failed && has_room &&
                        evidence_gather(problem, precision, failed, deadline, arena, &evidence);
    if (has_evidence)
        entry->result->error_map = evidence_map(&evidence, bout->arena);
    Text line = {0};
    if (has_evidence && diagnose_mismatch(&evidence, problem, precision, deadline, arena, &line))
        entry->result->diagnosis = text_finish(&line, bout->arena);
    if (entry->result->diagnosis)
        finding_add(bout, finding, entry->result->diagnosis);
    const char *finder = data_set_describe(&bout->data, arena);
    if (finder)
        finding_add(bout, finding, finder);
    if (bout->lane->config.dump) {
        dump_failure(bout->lane->config.dump, entry->result, bout->test_case,
                     entry->exchange.outputs, has_evidence ? &evidence : NULL, arena, &line);
        finding_add(bout, finding, text_finish(&line, arena));
    }
}

void explain_failure(Bout *bout, Entry *entry) {
    Arena arena = {0};
    budget_borrow_spare(&bout->lane->memory);
    explain(bout, entry, &arena);
    arena_free(&arena);
    budget_return_spare(&bout->lane->memory);
}
