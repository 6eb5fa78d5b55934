#include <math.h>

#include "judge/diagnosis.h"

typedef struct Candidate {
    Precision precision;
    const char *key;
} Candidate;

// From the least concession to the greatest. TF32 and f16 have the same roundoff.
static const Candidate candidates[] = {
    {{.algorithm = ALGORITHM_ONE_PASS}, "algorithm: one_pass"},
    {{.algorithm = ALGORITHM_WINOGRAD}, "algorithm: winograd"},
    {{.operands = 0x1p-11}, "operands: tf32"},
    {{.intermediates = 0x1p-11}, "intermediates: f16"},
    {{.accumulate = 0x1p-11}, "accumulate: f16"},
    {{.intermediates = 0x1p-8}, "intermediates: bf16"},
    {{.operands = 0x1p-8}, "operands: bf16"},
    {{.accumulate = 0x1p-8}, "accumulate: bf16"},
};

static double roundoff_of(const Precision *precision) {
    return MAX(precision->accumulate, MAX(precision->operands, precision->intermediates));
}

// Rounding scatters small errors to both sides. A wrong formula is more often large or one-sided.
static bool looks_like_rounding(const Evidence *evidence) {
    enum { ENOUGH = 8 };
    int64_t above = 0, below = 0;
    double error_squares = 0, squares = 0;
    for (int64_t i = 0; i < evidence->count; i++) {
        double error = tensor_get(evidence->check->actual, i) - evidence->expected[i];
        if (!isfinite(error) && evidence->is_wrong[i])
            return false;
        if (!isfinite(error))
            continue;
        error_squares += error * error;
        squares += evidence->expected[i] * evidence->expected[i];
        above += evidence->is_wrong[i] && error > 0;
        below += evidence->is_wrong[i] && error < 0;
    }
    return above + below >= ENOUGH && 10 * MIN(above, below) >= above + below &&
           error_squares < 0.05 * 0.05 * squares;
}

// A narrow kernel keeps its own type between stages, and an f32 one takes narrow operands.
static bool suits(const Precision *precision, Dtype dtype) {
    bool is_narrow = dtype_roundoff(dtype) > dtype_roundoff(OPSPEC_F32);
    if (roundoff_of(precision) == 0)
        return true;
    if (is_narrow)
        return precision->operands == 0 && roundoff_of(precision) == dtype_roundoff(dtype);
    return dtype == OPSPEC_F32;
}

bool diagnose_precision(const Evidence *evidence, const Problem *problem, const Precision *declared,
                        double deadline, Arena *arena, Text *line) {
    const Check *check = evidence->check;
    if (check->tolerance.kind != TOLERANCE_AUTO || !looks_like_rounding(evidence))
        return false;
    for (const Candidate *candidate = candidates; candidate < candidates + LENGTH(candidates);
         candidate++) {
        const Precision *more = &candidate->precision;
        Precision both = {MAX(declared->accumulate, more->accumulate),
                          MAX(declared->operands, more->operands),
                          MAX(declared->intermediates, more->intermediates),
                          more->algorithm ? more->algorithm : declared->algorithm};
        if (suits(more, check->actual->dtype) &&
            passes_with(problem, &both, check, deadline, arena)) {
            text_format(
                line,
                "less accurate than the default allows; if that is meant, precision: {%s} passes",
                candidate->key);
            return true;
        }
    }
    return false;
}
