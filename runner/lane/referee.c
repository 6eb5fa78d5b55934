#include "lane/referee.h"

#include <math.h>

bool bout_has_referee(const Bout *bout) {
    const Problem *problem = &bout->test_case->problem;
    return bout->baseline &&
           implementation_checks(bout->baseline->implementation, problem->op, problem->backward);
}

static bool passes_zeros(Bout *bout, const Tensor *outputs, int count) {
    Arena *arena = &bout->lane->data;
    Tensor *zeros = arena_copy(arena, outputs, (size_t)count * sizeof *outputs);
    bool differ = false;
    for (int i = 0; i < count; i++) {
        if (!outputs[i].data)
            continue;
        zeros[i].data = arena_alloc(arena, tensor_bytes(&outputs[i]), 1);
        differ |= memcmp(zeros[i].data, outputs[i].data, tensor_bytes(&outputs[i])) != 0;
    }
    return differ && entry_check(bout, zeros).reply.status == OPSPEC_OK;
}

Finding referee_judge(Bout *bout, const Entry *entry) {
    const Tensor *outputs = entry->exchange.outputs;
    int count = bout->test_case->problem.out_count;
    Reply reply = entry_check(bout, outputs).reply;
    const char *name = bout->baseline->implementation->name;
    const char *gap = reply.trace ? "\n" : "", *trace = reply.trace ? reply.trace : "";
    if (reply.verdict == REASON_MISMATCH)
        return finding_of(bout, REASON_MISMATCH, "the check in %s failed: %s%s%s", name,
                          reply.message, gap, trace);
    if (reply.status != OPSPEC_OK)
        return finding_of(
            bout, reply.status == OPSPEC_UNSUPPORTED ? REASON_UNSUPPORTED : REASON_BASELINE,
            "the check in %s gave no verdict: %s%s%s", name, reply.message, gap, trace);
    if (passes_zeros(bout, outputs, count))
        return finding_of(bout, REASON_WEAK, "zeros would have passed the check in %s too", name);
    return (Finding){.worst = NAN};
}
