#include "judge/evidence.h"

#include "judge/judge.h"

static Check *afresh(const Check *done, Arena *arena) {
    Check *check = ARENA_NEW(arena, Check, 1);
    *check = check_afresh(done);
    return check;
}

bool evidence_gather(const Problem *problem, const Precision *precision, const Check *failed,
                     double deadline, Arena *arena, Evidence *evidence) {
    Check *check = afresh(failed, arena);
    int64_t count = tensor_scalars(check->actual);
    size_t size = (size_t)count * sizeof(double);
    *evidence = (Evidence){check,
                           count,
                           arena_bulk(arena, size),
                           arena_bulk(arena, size),
                           arena_bulk(arena, size),
                           ARENA_NEW(arena, bool, count)};
    check->evidence = evidence;
    Judgement judgement = judge(problem, precision, check, 1, deadline, arena);
    evidence->longest_sum = judgement.longest_sum;
    return judgement.ending == JUDGEMENT_DONE;
}

bool passes_with(const Problem *problem, const Precision *precision, const Check *failed,
                 double deadline, Arena *arena, double *bounds) {
    Check *check = afresh(failed, arena);
    check->evidence = NULL;
    check->bounds = bounds;
    return judge(problem, precision, check, 1, deadline, arena).ending == JUDGEMENT_DONE &&
           check_passed(check) && !check_is_weak(check);
}
