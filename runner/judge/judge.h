// Runs a set of checks against one pass of the reference, and words what they found.
#pragma once

#include "judge/check.h"

typedef enum JudgementEnding {
    JUDGEMENT_DONE,
    JUDGEMENT_TIMED_OUT,
    JUDGEMENT_INCOMPLETE, // the reference left elements out, so nothing can be said
    JUDGEMENT_REFUSED,    // the problem's evaluator gave no results
} JudgementEnding;

typedef struct Judgement {
    JudgementEnding ending;
    int64_t longest_sum; // as in Sink
    const char *why;     // it refused
} Judgement;

Judgement judge(const Problem *problem, const Precision *precision, Check *checks, int check_count,
                double deadline, Arena *arena);

// Appends why a check failed: a line that can stand alone, then the worst element.
void check_describe(const Check *check, Text *text);

// Appends how two runs' outputs differ, if they do in any bit.
bool describe_difference(const Tensor *first, const Tensor *again, Text *text);
