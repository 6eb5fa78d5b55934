#include <math.h>

#include "judge/diagnosis.h"
#include "operator/operator.h"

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
// Gives the norm of the errors over that of the right values, or infinity if they do not look so.
static double size_of_rounding(const Evidence *evidence) {
    enum { ENOUGH = 8 };
    int64_t above = 0, below = 0;
    double error_squares = 0, squares = 0, products = 0;
    for (int64_t i = 0; i < evidence->count; i++) {
        double error = tensor_get(evidence->check->actual, i) - evidence->expected[i];
        if (!isfinite(error) && evidence->is_wrong[i])
            return INFINITY;
        if (!isfinite(error))
            continue;
        error_squares += error * error;
        squares += evidence->expected[i] * evidence->expected[i];
        products += error * evidence->expected[i];
        above += evidence->is_wrong[i] && error > 0;
        below += evidence->is_wrong[i] && error < 0;
    }
    bool is_scattered = above + below >= ENOUGH && 10 * MIN(above, below) >= above + below;
    // Errors that go with the values are a wrong factor.
    double correlation = fabs(products) / sqrt(error_squares * squares);
    is_scattered &= correlation < 0.2 + 3 / sqrt((double)(above + below));
    return is_scattered ? sqrt(error_squares / squares) : INFINITY;
}

// The sums that a least-squares line through some points needs.
typedef struct Line {
    double count, x, y, xx, xy, yy;
} Line;

// Whether, in the rows that failed, the errors rise or fall with the values, as after a wrong
// variance. Over all rows together, such slopes cancel or drown.
static bool has_sloping_rows(const Evidence *evidence) {
    enum { SHORTEST = 8 };
    const Shape *shape = &evidence->check->actual->shape;
    int64_t length = shape->rank ? shape->sizes[shape->rank - 1] : 1;
    double explained = 0, all = 0;
    for (int64_t first = 0; length >= SHORTEST && first < evidence->count; first += length) {
        Line line = {0};
        bool has_failed = false;
        for (int64_t i = first; i < first + length; i++) {
            double x = evidence->expected[i], y = tensor_get(evidence->check->actual, i) - x;
            line = (Line){line.count + 1,  line.x + x,      line.y + y,
                          line.xx + x * x, line.xy + x * y, line.yy + y * y};
            has_failed |= evidence->is_wrong[i];
        }
        double spread = line.xx - line.x * line.x / line.count;
        if (!has_failed || !(spread > 0))
            continue;
        explained += pow(line.xy - line.x * line.y / line.count, 2) / spread;
        all += line.yy;
    }
    return explained > (0.2 + 2 / (double)length) * all;
}

// The share of the elements that are off by more than `relative`.
static double share_off_by(const Evidence *evidence, double relative) {
    int64_t off = 0, count = 0;
    for (int64_t i = 0; i < evidence->count; i++) {
        double wanted = evidence->expected[i];
        count += wanted != 0;
        off += fabs(tensor_get(evidence->check->actual, i) - wanted) > relative * fabs(wanted);
    }
    return (double)off / (double)MAX(count, 1);
}

// A narrow kernel keeps its own type between stages, and an f32 one takes narrow operands.
// The bounds are worst cases, and would also cover a lost term or a cheap formula.
static bool suits(const Precision *precision, const Problem *problem, const Evidence *evidence,
                  double size) {
    Dtype dtype = evidence->check->actual->dtype;
    bool is_narrow = dtype_roundoff(dtype) > dtype_roundoff(OPSPEC_F32);
    if (roundoff_of(precision) == 0)
        return true;
    // Narrow sums and operands touch most elements, where a leak or a lost term spoils a few.
    if (is_narrow && precision->accumulate && share_off_by(evidence, roundoff_of(precision)) < 0.3)
        return false;
    if (is_narrow)
        return precision->operands == 0 && roundoff_of(precision) == dtype_roundoff(dtype) &&
               !has_sloping_rows(evidence);
    if (precision->accumulate || (problem->op->map && !problem->step_count) ||
        (problem->op->adds_products && size > 3 * roundoff_of(precision)))
        return false;
    return dtype == OPSPEC_F32 && share_off_by(evidence, roundoff_of(precision) / 64) > 0.5;
}

bool diagnose_precision(const Evidence *evidence, const Problem *problem, const Precision *declared,
                        double deadline, Arena *arena, Text *line) {
    const Check *check = evidence->check;
    double size = size_of_rounding(evidence);
    if (check->tolerance.kind != TOLERANCE_AUTO || !(size < 0.05))
        return false;
    for (const Candidate *candidate = candidates; candidate < candidates + LENGTH(candidates);
         candidate++) {
        const Precision *more = &candidate->precision;
        Precision both = {MAX(declared->accumulate, more->accumulate),
                          MAX(declared->operands, more->operands),
                          MAX(declared->intermediates, more->intermediates),
                          more->algorithm ? more->algorithm : declared->algorithm};
        if (suits(more, problem, evidence, size) &&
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
