// The written case that generated ones start from.
#pragma once

#include "hunt/ties.h"

// What is known of one of its Sizes.
typedef struct SizeRule {
    int64_t written;
    int leader; // the first size that it must equal, or itself
    bool is_fixed;
} SizeRule;

typedef struct Origin {
    Edit edit; // of a generated reproducer
    double weight;
    bool keeps_data; // its baseline makes inputs, which a fill would replace

    // Nothing says what an operator of the user's own takes, so its written cases must. A built-in
    // one has no rules here, as its shape rule decides.
    SizeRule *rules;
    int rule_count;
    Ties ties; // of a built-in one
} Origin;

// From a job that has run and given `result`. False if nothing can be generated from it.
// `request` is as for reading_open().
bool origin_of(Origin *origin, Plan *plan, PlanRequest request, Job *job, const Result *result,
               Arena *arena);

bool origin_permits(const Origin *origin, Edit *edit, Arena *arena);

// About how much work a case is, in elements.
double case_weight(const Case *test_case);
