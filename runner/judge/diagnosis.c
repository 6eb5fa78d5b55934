#include "judge/diagnosis.h"

#include "operator/operator.h"

static bool add_places(const Evidence *evidence, const Tensor *input, Arena *arena, Text *line) {
    Text places = {0};
    bool has_places = diagnose_places(evidence, input, arena, &places);
    if (has_places)
        text_format(line, line->length ? "; %s" : "%s", places.data);
    text_free(&places);
    return has_places;
}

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
    add_places(evidence, NULL, arena, line);
    return true;
}

// Data give a fault places too, such as the one row of a norm that lies far from zero. So what
// explains the errors comes first, and then where they are.
static bool diagnose_cause_and_place(const Evidence *evidence, const Problem *problem,
                                     const Precision *declared, double deadline, Arena *arena,
                                     Text *line) {
    bool has_cause = diagnose_precision(evidence, problem, declared, deadline, arena, line) ||
                     (!problem->op->map && diagnose_one_row(evidence, line));
    const Tensor *input = has_cause || !problem->in_count ? NULL : problem->in[0];
    return add_places(evidence, input, arena, line) || has_cause;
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
    return diagnose_cause_and_place(evidence, problem, declared, deadline, arena, line);
}
