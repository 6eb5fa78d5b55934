#include "lane/explain.h"

#include "base/clock.h"
#include "judge/diagnosis.h"
#include "lane/dump.h"
#include "lane/inputs.h"

static bool has_room_for(const Bout *bout, const Check *check) {
    double evidence = (double)tensor_scalars(check->actual) * EVIDENCE_BYTES;
    return case_memory(bout->test_case, 1) + evidence <= bout->lane->config.max_memory;
}

void explain_failure(Bout *bout, Entry *entry) {
    Arena *arena = &bout->lane->data;
    const Problem *problem = &bout->test_case->problem;
    const Precision *precision = &entry->settings.precision;
    Finding *finding = &entry->finding;
    const Check *failed = finding->reason == REASON_MISMATCH ? finding->failed : NULL;
    double deadline = clock_now() + entry_timeout(bout, entry);
    Evidence evidence;
    bool has_evidence = failed && has_room_for(bout, failed) &&
                        evidence_gather(problem, precision, failed, deadline, arena, &evidence);
    if (has_evidence)
        entry->result->error_map = evidence_map(&evidence, bout->arena);
    Text line = {0};
    if (has_evidence && diagnose_mismatch(&evidence, problem, precision, deadline, arena, &line))
        entry->result->diagnosis = text_finish(&line, bout->arena);
    if (entry->result->diagnosis)
        finding_add(bout, finding, entry->result->diagnosis);
    if (bout->probe)
        finding_add(bout, finding,
                    arena_format(arena, "found by an exact probe: %s", bout->probe->data));
    if (bout->lane->config.dump) {
        dump_failure(bout->lane->config.dump, entry->result, bout->test_case,
                     entry->exchange.outputs, has_evidence ? &evidence : NULL, arena, &line);
        finding_add(bout, finding, text_finish(&line, arena));
    }
}
