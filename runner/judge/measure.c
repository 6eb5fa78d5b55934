#include "judge/measure.h"

#include "operator/evaluator.h"
#include "operator/reference.h"

// An allowance only grows with each run, so a check that passes early would pass after all of them.
enum { MOST_RUNS = 64 };

// Before so many runs, allowances are too rough to say how the reference's own errors lean.
enum { RUNS_BEFORE_LEANS = 8 };

// For a kernel whose steps differ a little from those written.
static const double headroom = 1.25;

// Equal values round alike, so even the last rounding can lean this much.
static const double least_lean_limit = 0.04;

typedef struct Measurement {
    Arena arena;
    Precision precision;
    int runs; // with errors, so far
    Tensor *exact, *moved;
    double **allowed; // for each output, one a scalar; NaN where anything is right
    double *leans;    // for each output, the most that a run has leant
} Measurement;

static void free_measurement(void *measurement) {
    arena_free(&((Measurement *)measurement)->arena);
}

// What an output holds when the kernel is done, if it was to add to it.
static void add_old_contents(const Problem *problem, Tensor *outputs) {
    for (int output = 0; output < problem->out_count; output++)
        for (int64_t i = 0; problem->out[output] && problem->write_add[output] &&
                            i < tensor_scalars(&outputs[output]);
             i++)
            tensor_set(&outputs[output], i,
                       tensor_get(&outputs[output], i) + tensor_get(problem->out[output], i));
}

static const char *evaluate(const Problem *problem, const Measurement *measurement, int run,
                            double deadline, Tensor *outputs) {
    Evaluator *evaluator = problem->evaluator;
    EvaluatorRun evaluation = {problem, &measurement->precision, run, deadline, evaluator->arena};
    const char *why = evaluator->evaluate(evaluator, &evaluation, outputs);
    if (!why)
        add_old_contents(problem, outputs);
    return why;
}

// A spec did not ask for a further run's data, so it tests only what it is meant to: the finite
// results, or else that NaN stays.
static bool is_tested(const Problem *problem, double exact) {
    if (!problem->further)
        return true;
    return problem->further->is_special ? isnan(exact) : is_finite(exact);
}

static double *first_allowances(const Problem *problem, int output, const Tensor *exact,
                                Arena *arena) {
    const Tensor *like = problem->out[output];
    bool is_wide = dtype_info(like->dtype)->scalar == OPSPEC_F64;
    double flush = dtype_is_whole(like->dtype) ? 0 : is_wide ? 0x1p-1020 : 0x1p-124;
    double *allowed = arena_bulk(arena, (size_t)tensor_scalars(exact) * sizeof *allowed);
    for (int64_t first = 0; first < tensor_scalars(exact); first += TILE_SIZE) {
        int64_t count = MIN(TILE_SIZE, tensor_scalars(exact) - first);
        dtype_load(exact->dtype, exact->data, first, count, allowed + first);
        for (int64_t i = first; i < first + count; i++) {
            // A kernel may start a sum from the old contents, and then rounds them often.
            double old = problem->write_add[output] && flush > 0
                             ? (is_wide ? 0x1p-46 : 0x1p-18) * finite_magnitude(tensor_get(like, i))
                             : 0;
            allowed[i] = is_tested(problem, allowed[i]) ? flush + old : NAN;
        }
    }
    return allowed;
}

static const char *start_measuring(const Problem *problem, const Precision *precision,
                                   double deadline) {
    Evaluator *evaluator = problem->evaluator;
    if (!evaluator->measurement) {
        evaluator->measurement = ARENA_NEW(evaluator->arena, Measurement, 1);
        arena_defer(evaluator->arena, free_measurement, evaluator->measurement);
    }
    Measurement *measurement = evaluator->measurement;
    if (measurement->allowed && precision_equal(&measurement->precision, precision))
        return NULL;
    free_measurement(measurement);
    *measurement = (Measurement){.precision = *precision};
    Arena *arena = &measurement->arena;
    measurement->exact = evaluation_room(problem, arena);
    const char *why = evaluate(problem, measurement, 0, deadline, measurement->exact);
    if (why)
        return why;
    measurement->allowed = ARENA_NEW(arena, double *, problem->out_count);
    measurement->leans = ARENA_NEW(arena, double, problem->out_count);
    for (int i = 0; i < problem->out_count; i++)
        if (problem->out[i])
            measurement->allowed[i] = first_allowances(problem, i, &measurement->exact[i], arena);
    return NULL;
}

// If one run overflows or gives NaN and another does not, correct kernels differ.
VECTORIZED static void widen(const double *exact, const double *moved, int64_t count,
                             double *restrict allowed) {
    for (int64_t i = 0; i < count; i++) {
        double distance = headroom * fabs(moved[i] - exact[i]);
        bool agree = (moved[i] == exact[i]) | ((moved[i] != moved[i]) & (exact[i] != exact[i]));
        distance = agree ? 0 : is_finite(distance) ? distance : NAN;
        allowed[i] = (distance > allowed[i]) | (distance != distance) ? distance : allowed[i];
    }
}

static void take_run(Measurement *measurement, int output, const Tensor *like) {
    const Tensor *exact = &measurement->exact[output], *moved = &measurement->moved[output];
    bool leans = measurement->runs > RUNS_BEFORE_LEANS && dtype_is_narrow(like->dtype);
    double values[TILE_SIZE], others[TILE_SIZE];
    Lean lean = {0};
    for (int64_t first = 0; first < tensor_scalars(exact); first += TILE_SIZE) {
        int64_t count = MIN(TILE_SIZE, tensor_scalars(exact) - first);
        double *allowed = measurement->allowed[output] + first;
        dtype_load(exact->dtype, exact->data, first, count, values);
        dtype_load(moved->dtype, moved->data, first, count, others);
        widen(values, others, count, allowed);
        if (leans && lean_samples(exact, first))
            lean_add(&lean, like->dtype, values, others, allowed, count);
    }
    measurement->leans[output] = greater(measurement->leans[output], fabs(lean_mean(&lean)));
}

static const char *run_once_more(const Problem *problem, double deadline) {
    Measurement *measurement = problem->evaluator->measurement;
    if (!measurement->moved)
        measurement->moved = evaluation_room(problem, &measurement->arena);
    const char *why =
        evaluate(problem, measurement, measurement->runs + 1, deadline, measurement->moved);
    if (why)
        return why;
    measurement->runs++;
    for (int output = 0; output < problem->out_count; output++)
        if (problem->out[output])
            take_run(measurement, output, problem->out[output]);
    return NULL;
}

typedef struct Comparing {
    const Measurement *measurement;
    Check *parts;
} Comparing;

static void compare_part(Part part, void *context) {
    const Comparing *comparing = context;
    Check *check = &comparing->parts[part.number];
    const Tensor *exact = &comparing->measurement->exact[check->output];
    bool is_wide = exact->dtype & (OPSPEC_I64 | OPSPEC_U64);
    double values[TILE_SIZE];
    for (int64_t first = part.first; first < part.end; first += TILE_SIZE) {
        const double *allowed = comparing->measurement->allowed[check->output] + first;
        Tile tile = {check->output,
                     first,
                     MIN(TILE_SIZE, part.end - first),
                     values,
                     allowed,
                     allowed,
                     is_wide ? (const int64_t *)exact->data + first : NULL};
        dtype_load(exact->dtype, exact->data, first, tile.count, values);
        check_tile(check, &tile);
    }
}

// Gives whether more runs could change its verdict.
static bool compare(const Measurement *measurement, Check *check, Arena *arena) {
    *check = check_afresh(check);
    check->lean_limit = least_lean_limit + headroom * measurement->leans[check->output];
    Loop loop = tensor_loop(check->actual);
    int count = parallel_part_count(loop);
    Comparing comparing = {measurement, ARENA_NEW(arena, Check, count)};
    for (int i = 0; i < count; i++)
        comparing.parts[i] = *check;
    parallel_for(loop, compare_part, &comparing);
    for (int i = 0; i < count; i++)
        check_join(check, &comparing.parts[i]);
    return check->tolerance.kind == TOLERANCE_AUTO && !check_passed(check);
}

static Judgement give_up(const char *why) {
    return (Judgement){why == evaluation_timed_out ? JUDGEMENT_TIMED_OUT : JUDGEMENT_REFUSED,
                       .why = why};
}

Judgement judge_by_measuring(const Problem *problem, const Precision *precision, Check *checks,
                             int check_count, double deadline, Arena *arena) {
    const char *why = start_measuring(problem, precision, deadline);
    const Measurement *measurement = problem->evaluator->measurement;
    // Each check keeps what it found when it first passed, so that none depends on another.
    bool *is_settled = ARENA_NEW(arena, bool, check_count);
    while (!why) {
        bool wants_more = false;
        for (int i = 0; i < check_count; i++) {
            is_settled[i] = is_settled[i] || !compare(measurement, &checks[i], arena);
            wants_more |= !is_settled[i];
        }
        if (!wants_more || measurement->runs == MOST_RUNS)
            return (Judgement){JUDGEMENT_DONE};
        int enough = MIN(measurement->runs + MAX(measurement->runs / 3, 1), MOST_RUNS);
        while (!why && measurement->runs < enough)
            why = run_once_more(problem, deadline);
    }
    return give_up(why);
}
