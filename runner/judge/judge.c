#include "judge/judge.h"

#include "judge/measure.h"
#include "judge/subnormals.h"
#include "operator/operator.h"

typedef struct CheckSink {
    Sink sink;
    Check *checks;
    int check_count;
} CheckSink;

static void take_tile(Sink *sink, const Tile *tile) {
    const CheckSink *all = (CheckSink *)sink;
    for (Check *check = all->checks; check < all->checks + all->check_count; check++)
        if (check->output == tile->output && check_needs_reference(check))
            check_tile(check, tile);
}

static Sink *branch_sink(const Sink *sink, Arena *arena) {
    const CheckSink *all = (const CheckSink *)sink;
    CheckSink *branch = arena_copy(arena, all, sizeof *all);
    branch->checks = ARENA_NEW(arena, Check, all->check_count);
    for (int i = 0; i < all->check_count; i++)
        branch->checks[i] = check_afresh(&all->checks[i]);
    return &branch->sink;
}

static void join_sink(Sink *sink, const Sink *branch) {
    const CheckSink *all = (CheckSink *)sink;
    for (int i = 0; i < all->check_count; i++)
        check_join(&all->checks[i], &((const CheckSink *)branch)->checks[i]);
}

// `context` has a check for each part.
static void check_part(Part part, void *context) {
    for (int64_t first = part.first; first < part.end; first += TILE_SIZE)
        check_tile((Check *)context + part.number,
                   &(Tile){.first = first, .count = MIN(TILE_SIZE, part.end - first)});
}

static void check_alone(Check *check, Arena *arena) {
    Loop loop = tensor_loop(check->actual);
    int count = parallel_part_count(loop);
    Check *parts = ARENA_NEW(arena, Check, count);
    for (int i = 0; i < count; i++)
        parts[i] = check_afresh(check);
    parallel_for(loop, check_part, parts);
    for (int i = 0; i < count; i++)
        check_join(check, &parts[i]);
}

static Judgement judge_at_once(const Problem *problem, const Precision *precision, Check *checks,
                               int check_count, double deadline, Arena *arena) {
    bool needs_reference = false;
    for (int i = 0; i < check_count; i++) {
        if (check_needs_reference(&checks[i]))
            needs_reference = true;
        else
            check_alone(&checks[i], arena);
    }
    CheckSink all = {{take_tile, branch_sink, join_sink}, checks, check_count};
    Arena scratch = {0};
    bool is_in_time =
        !needs_reference || reference_run(problem, precision, deadline, &scratch, &all.sink);
    arena_free(&scratch);
    if (!is_in_time)
        return (Judgement){JUDGEMENT_TIMED_OUT};
    for (int i = 0; i < check_count; i++)
        if (checks[i].seen != tensor_scalars(checks[i].actual))
            return (Judgement){JUDGEMENT_INCOMPLETE};
    return (Judgement){JUDGEMENT_DONE, all.sink.longest_sum};
}

static Judgement judge_following(const Problem *problem, const Precision *precision, Check *check,
                                 double deadline, Arena *arena) {
    Problem followed = *problem;
    followed.answers = check->standard == STANDARD_REFERENCE ? check->all_actual : NULL;
    followed.demands_usual_ties = check->tolerance.kind == TOLERANCE_EXACT;
    return judge_at_once(&followed, precision, check, 1, deadline, arena);
}

static Check against_reference(const Check *check, const Tensor *outputs) {
    return (Check){.output = check->output,
                   .actual = &outputs[check->output],
                   .actual_name = check->actual_name,
                   .expected_name = "reference",
                   .all_actual = outputs,
                   .tolerance = check->tolerance,
                   .print_error = check->print_error,
                   .signed_zero = check->signed_zero,
                   .spares_doubts = check->spares_doubts};
}

// A baseline that chose otherwise has no values to compare with. Two such sides agree if the
// reference finds both right.
static Judgement judge_choice(const Problem *problem, const Precision *precision, Check *check,
                              double deadline, Arena *arena) {
    Judgement judgement = judge_following(problem, precision, check, deadline, arena);
    if (judgement.ending != JUDGEMENT_DONE || check->standard != STANDARD_BASELINE ||
        check_passed(check))
        return judgement;
    Check sides[] = {against_reference(check, check->all_actual),
                     against_reference(check, check->all_expected)};
    for (Check *side = sides; side < sides + LENGTH(sides); side++) {
        judgement = judge_following(problem, precision, side, deadline, arena);
        if (judgement.ending != JUDGEMENT_DONE || !check_passed(side))
            return judgement;
    }
    *check = sides[0];
    return judgement;
}

static Judgement judge_all(const Problem *problem, const Precision *precision, Check *checks,
                           int check_count, double deadline, Arena *arena) {
    if (problem->evaluator)
        return judge_by_measuring(problem, precision, checks, check_count, deadline, arena);
    if (!problem->op->follows_answers)
        return judge_at_once(problem, precision, checks, check_count, deadline, arena);
    Judgement judgement = {JUDGEMENT_DONE};
    for (int i = 0; i < check_count && judgement.ending == JUDGEMENT_DONE; i++)
        judgement = judge_choice(problem, precision, &checks[i], deadline, arena);
    return judgement;
}

// An element is wrong only if it is so whether the data's subnormals count or not.
static Judgement judge_flushing(const Problem *problem, const Precision *precision, Check *checks,
                                int check_count, double deadline, Arena *arena) {
    Arena scratch = {0};
    const Problem *flushed = subnormals_flushed(problem, &scratch);
    Check *firsts = ARENA_NEW(&scratch, Check, check_count);
    int first_count = 0;
    for (Check *check = checks; check < checks + check_count; check++) {
        check->flushes = check->tolerance.kind == TOLERANCE_AUTO;
        if (!flushed || !check->flushes || check->standard != STANDARD_REFERENCE)
            continue;
        Check *first = &firsts[first_count++];
        *first = check_afresh(check);
        first->evidence = NULL;
        first->bounds = NULL;
        check->suspects = first->marks = ARENA_NEW(&scratch, bool, tensor_scalars(check->actual));
    }
    Judgement judgement = {JUDGEMENT_DONE};
    if (first_count > 0) {
        measurement_forget(problem);
        judgement = judge_all(flushed, precision, firsts, first_count, deadline, &scratch);
        measurement_forget(problem);
    }
    if (judgement.ending == JUDGEMENT_DONE)
        judgement = judge_all(problem, precision, checks, check_count, deadline, arena);
    for (Check *check = checks; check < checks + check_count; check++) {
        check->flushes = false;
        check->suspects = NULL;
    }
    arena_free(&scratch);
    return judgement;
}

Judgement judge(const Problem *problem, const Precision *precision, Check *checks, int check_count,
                double deadline, Arena *arena) {
    return (precision->flushes_subnormals ? judge_flushing : judge_all)(
        problem, precision, checks, check_count, deadline, arena);
}
