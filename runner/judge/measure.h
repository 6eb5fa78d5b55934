// Allowances for a problem with an Evaluator: how far its runs with rounding errors lie from its
// exact one. docs/formulas.md has the method.
#pragma once

#include "judge/judge.h"

// As judge(). It makes no more runs than the checks need to pass.
Judgement judge_by_measuring(const Problem *problem, const Precision *precision, Check *checks,
                             int check_count, double deadline, Arena *arena);

// Drops what was measured for the problem's evaluator, if it has one, since the data have changed.
void measurement_forget(const Problem *problem);
