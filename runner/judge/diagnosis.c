#include "judge/diagnosis.h"

#include "operator/operator.h"

// One byte matches the poison by chance too often to say so of a few among many.
static bool diagnose_unwritten(const Evidence *evidence, Arena *arena, Text *line) {
    const Check *check = evidence->check;
    if (check->unwritten == check->wrong && check->wrong == evidence->count)
        text_add(line, "the output was never written");
    else if (check->unwritten == check->wrong)
        text_add(line, "the wrong elements were never written");
    else if (check->unwritten && dtype_info(check->actual->dtype)->size > 1)
        text_format(line, "%lld of the wrong elements were never written",
                    (long long)check->unwritten);
    else
        return false;
    Text places = {0};
    if (diagnose_places(evidence, arena, &places))
        text_format(line, "; %s", places.data);
    text_free(&places);
    return true;
}

bool diagnose_mismatch(const Evidence *evidence, const Problem *problem, const Precision *declared,
                       double deadline, Arena *arena, Text *line) {
    if (truncation_found(&evidence->check->truncation) || is_cut_off(evidence)) {
        text_format(line, "biased toward zero: the store to %s truncates instead of rounding",
                    dtype_name(evidence->check->actual->dtype));
        return true;
    }
    if (!evidence->check->wrong)
        return false;
    // In an element-wise operator, a row that is off as a whole only mirrors a broadcast operand.
    bool has_rows = !problem->op->map;
    if (diagnose_unwritten(evidence, arena, line) || diagnose_values(evidence, has_rows, line))
        return true;
    // Rounding has places too, such as the one row of a norm that lies far from zero.
    bool has_place = diagnose_places(evidence, arena, line);
    Text hint = {0};
    bool has_hint = diagnose_precision(evidence, problem, declared, deadline, arena, &hint);
    if (has_hint)
        text_format(line, has_place ? " (or just %s)" : "%s", hint.data);
    text_free(&hint);
    return has_place || has_hint;
}
