#include "judge/measure.h"

#include "operator/evaluator.h"
#include "operator/further.h"
#include "operator/reference.h"

// An allowance only grows with each run, so the runs end once every check passes.
// Of a billion elements, a few have been unlucky in the usual number of runs, and none in the most.
enum { FEWEST_RUNS = 12, USUAL_RUNS = 64, MOST_RUNS = 512 };

// Before so many runs, allowances are too rough to say how the reference's own errors lean.
enum { RUNS_BEFORE_LEANS = 8 };

enum { RUNS_BEFORE_POOLING = 4, UNSTABLE = 4 };

// For a kernel whose steps differ a little from those written.
static const double headroom = 1.25;

// Equal values round alike, so even the last rounding can lean this much.
static const double least_lean_limit = 0.04;

typedef struct Measurement {
    Arena arena;
    Precision precision;
    int runs;             // with errors, so far
    bool is_out_of_time;  // a check that is far off then fails with no further runs
    bool has_varied_data; // else a step's values may be so alike that its rounding leans
    Tensor *exact, *moved;
    double **allowed;   // for each output, one a scalar; NaN where anything is right
    bool *are_distinct; // for each output: it holds indices, and no run has had one twice in a row
    double *leans;      // for each output, the most that a run has leant
} Measurement;

static void free_measurement(void *measurement) {
    arena_free(&((Measurement *)measurement)->arena);
}

void measurement_forget(const Problem *problem) {
    if (problem->evaluator && problem->evaluator->measurement)
        problem->evaluator->measurement->allowed = NULL;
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

static int64_t row_length(const Tensor *tensor) {
    return tensor->shape.rank > 1 ? tensor->shape.sizes[tensor->shape.rank - 1] : 0;
}

static bool repeats_in_row(const Tensor *tensor, int64_t row) {
    int64_t length = row_length(tensor), first = row * length;
    for (int64_t i = 1; i < length; i++)
        for (int64_t j = 0; j < i; j++)
            if (tensor_get(tensor, first + i) == tensor_get(tensor, first + j))
                return true;
    return false;
}

static bool has_distinct_indices(const Tensor *tensor) {
    enum { LONGEST = 64 };
    int64_t length = row_length(tensor);
    bool are_distinct =
        tensor->dtype & (OPSPEC_I32 | OPSPEC_I64) && length > 1 && length <= LONGEST;
    for (int64_t row = 0; are_distinct && row < tensor_count(tensor) / length; row++)
        are_distinct = !repeats_in_row(tensor, row);
    return are_distinct;
}

static bool has_varied_data(const Problem *problem) {
    bool is_mild = !problem->further || problem->further->is_mild;
    for (int i = 0; is_mild && i < problem->in_count; i++)
        if (problem->in[i] && problem->in[i]->dtype & DTYPES_FLOAT)
            return problem->in[i]->is_random;
    return false;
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
    *measurement =
        (Measurement){.precision = *precision, .has_varied_data = has_varied_data(problem)};
    Arena *arena = &measurement->arena;
    measurement->exact = evaluation_room(problem, arena);
    const char *why = evaluate(problem, measurement, 0, deadline, measurement->exact);
    if (why)
        return why;
    measurement->allowed = ARENA_NEW(arena, double *, problem->out_count);
    measurement->leans = ARENA_NEW(arena, double, problem->out_count);
    measurement->are_distinct = ARENA_NEW(arena, bool, problem->out_count);
    for (int i = 0; i < problem->out_count; i++) {
        if (!problem->out[i])
            continue;
        measurement->allowed[i] = first_allowances(problem, i, &measurement->exact[i], arena);
        measurement->are_distinct[i] = has_distinct_indices(&measurement->exact[i]);
    }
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
    bool leans = measurement->has_varied_data && measurement->runs > RUNS_BEFORE_LEANS &&
                 dtype_is_narrow(like->dtype);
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
    if (measurement->are_distinct[output])
        measurement->are_distinct[output] = has_distinct_indices(moved);
    measurement->leans[output] = greater(measurement->leans[output], fabs(lean_mean(&lean)));
}

// Whether the steps themselves do not stay right on these data: rounding can make some result far
// larger than any exact one, or moves most by half the size of a typical one.
static bool is_unstable(const Tensor *exact, const double *allowed, double *widest) {
    int64_t count = tensor_scalars(exact), swamped = 0;
    double peak = 0, squares = 0;
    for (int64_t i = 0; i < count; i++) {
        double size = finite_magnitude(tensor_get(exact, i));
        peak = greater(peak, size);
        squares += size * size;
        *widest = greater(*widest, finite_magnitude(allowed[i]));
    }
    double typical = sqrt(squares / (double)count);
    for (int64_t i = 0; i < count; i++)
        swamped += allowed[i] > typical / 2;
    return peak > 0 && (*widest > UNSTABLE * peak || swamped > count / 2);
}

// No number of runs would show all that unstable steps can give, so only wild results fail.
static void spare_if_unstable(Measurement *measurement, int output) {
    const Tensor *exact = &measurement->exact[output];
    double *allowed = measurement->allowed[output], widest = 0;
    bool spares = is_unstable(exact, allowed, &widest);
    for (int64_t i = 0; spares && i < tensor_scalars(exact); i++)
        allowed[i] += UNSTABLE * widest;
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
    for (int output = 0; output < problem->out_count; output++) {
        if (!problem->out[output])
            continue;
        take_run(measurement, output, problem->out[output]);
        if (measurement->runs == USUAL_RUNS && problem->further &&
            !dtype_is_whole(problem->out[output]->dtype))
            spare_if_unstable(measurement, output);
    }
    return NULL;
}

typedef struct Comparing {
    const Measurement *measurement;
    Check *parts;
    double most_gain; // of an allowance from its neighbours', as a factor
} Comparing;

// A tile's allowances are mostly of one size, as a sum's are, or go with the values, as a product's
// do. Whichever fits better says what each element can expect.
VECTORIZED static void pool_allowances(const double *allowed, const double *values, int64_t count,
                                       double most, double *restrict pooled) {
    double total = 0, sizes = 0, if_even = 0, if_relative = 0;
    for (int64_t i = 0; i < count; i++) {
        total += finite_magnitude(allowed[i]);
        sizes += finite_magnitude(values[i]);
    }
    double mean = total / (double)count, ratio = sizes > 0 ? total / sizes : 0;
    for (int64_t i = 0; i < count; i++) {
        if_even += finite_magnitude(allowed[i] - mean);
        if_relative += finite_magnitude(allowed[i] - ratio * fabs(values[i]));
    }
    for (int64_t i = 0; i < count; i++) {
        double usual = if_even < if_relative ? mean : ratio * fabs(values[i]);
        pooled[i] = allowed[i] < usual ? lesser(most * allowed[i], usual) : allowed[i];
    }
}

// At a tie each of several indices may be right, but not twice. Such a row is allowed nothing.
static void forbid_repeats(const Tensor *actual, const Tile *tile, double *allowed) {
    int64_t length = row_length(actual);
    bool repeats = false;
    for (int64_t i = 0, at = tile->first; i < tile->count; i++, at++) {
        if (i == 0 || at % length == 0)
            repeats = repeats_in_row(actual, at / length);
        allowed[i] = repeats && !isnan(tile->below[i]) ? 0 : tile->below[i];
    }
}

static void compare_part(Part part, void *context) {
    const Comparing *comparing = context;
    Check *check = &comparing->parts[part.number];
    const Tensor *exact = &comparing->measurement->exact[check->output];
    bool is_wide = exact->dtype & (OPSPEC_I64 | OPSPEC_U64);
    double values[TILE_SIZE], pooled[TILE_SIZE];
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
        if (comparing->most_gain > 1) {
            pool_allowances(allowed, values, tile.count, comparing->most_gain, pooled);
            tile.below = tile.above = pooled;
        }
        if (comparing->measurement->are_distinct[check->output]) {
            forbid_repeats(check->actual, &tile, pooled);
            tile.below = tile.above = pooled;
        }
        check_tile(check, &tile);
    }
}

static bool is_zero(const Measurement *measurement, int output) {
    const Tensor *exact = &measurement->exact[output];
    for (int64_t i = 0; i < tensor_scalars(exact); i++)
        if (!(fabs(tensor_get(exact, i)) <= 0x1p-20 * measurement->allowed[output][i]))
            return false;
    return tensor_scalars(exact) > 0;
}

static void compare_with(const Measurement *measurement, double most_gain, Check *check,
                         Arena *arena) {
    *check = check_afresh(check);
    check->lean_limit = measurement->has_varied_data
                            ? least_lean_limit + headroom * measurement->leans[check->output]
                            : 0;
    Loop loop = tensor_loop(check->actual);
    int count = parallel_part_count(loop);
    Comparing comparing = {measurement, ARENA_NEW(arena, Check, count), most_gain};
    for (int i = 0; i < count; i++)
        comparing.parts[i] = *check;
    parallel_for(loop, compare_part, &comparing);
    for (int i = 0; i < count; i++)
        check_join(check, &comparing.parts[i]);
    check->is_zero = is_zero(measurement, check->output);
}

// After a few runs, chance has left some elements with far less than their allowance will be. If no
// more are wrong than that explains, their neighbours stand in, which saves most runs.
static void compare(const Measurement *measurement, Check *check, Arena *arena) {
    compare_with(measurement, 1, check, arena);
    if (measurement->runs < RUNS_BEFORE_POOLING || measurement->runs > USUAL_RUNS ||
        !check->wrong || check->evidence || check->wrong > tensor_scalars(check->actual) / 50)
        return;
    Check pooled = *check;
    compare_with(measurement, 2.0 * USUAL_RUNS / measurement->runs, &pooled, arena);
    if (check_passed(&pooled))
        *check = pooled;
}

static bool is_far_off(const Check *check, int runs) {
    return runs >= FEWEST_RUNS && check->wrong && check_multiple(check) > 8;
}

// Only there do a kernel's errors come near the runs', so that it may cross a tie that they did
// not.
static bool has_narrow_input(const Problem *problem) {
    for (int i = 0; i < problem->in_count; i++)
        if (problem->in[i] && dtype_is_narrow(problem->in[i]->dtype))
            return true;
    return false;
}

static bool may_yet_pass(const Problem *problem, const Check *check, int runs) {
    enum { FEW = 4, FEW_ROWS = 8, VERY_MANY = 1 << 16 };
    if (check->tolerance.kind != TOLERANCE_AUTO || check_passed(check) || runs == MOST_RUNS)
        return false;
    if (runs < USUAL_RUNS)
        return problem->further || check->wrong < VERY_MANY || !is_far_off(check, runs);
    bool is_near =
        check_multiple(check) < 1.5 && check->wrong < tensor_scalars(check->actual) / 100;
    // On a further run's data, one tie can change a whole row.
    int64_t from_a_tie = MAX(FEW, problem->further ? tensor_scalars(check->actual) / FEW_ROWS : 0);
    return check->wrong && (is_near || (check->wrong <= from_a_tie && has_narrow_input(problem)));
}

static Judgement give_up(const char *why) {
    return (Judgement){why == evaluation_timed_out ? JUDGEMENT_TIMED_OUT : JUDGEMENT_REFUSED,
                       .why = why};
}

Judgement judge_by_measuring(const Problem *problem, const Precision *precision, Check *checks,
                             int check_count, double deadline, Arena *arena) {
    const char *why = start_measuring(problem, precision, deadline);
    Measurement *measurement = problem->evaluator->measurement;
    // Each check keeps what it found when it was settled, so that none depends on another.
    bool *is_settled = ARENA_NEW(arena, bool, check_count);
    while (!why) {
        bool wants_more = false, are_far_off = true;
        for (int i = 0; i < check_count; i++) {
            if (is_settled[i])
                continue;
            compare(measurement, &checks[i], arena);
            is_settled[i] = !may_yet_pass(problem, &checks[i], measurement->runs);
            wants_more |= !is_settled[i];
            are_far_off &= is_settled[i] || is_far_off(&checks[i], measurement->runs);
        }
        if (!wants_more || (are_far_off && measurement->is_out_of_time))
            return (Judgement){JUDGEMENT_DONE};
        int runs = measurement->runs;
        int enough = MIN(runs + MAX(runs / 3, 1), runs < USUAL_RUNS ? USUAL_RUNS : MOST_RUNS);
        while (!why && measurement->runs < enough)
            why = run_once_more(problem, deadline);
        if (why == evaluation_timed_out && !measurement->is_out_of_time) {
            measurement->is_out_of_time = true;
            why = NULL;
        }
    }
    return give_up(why);
}
