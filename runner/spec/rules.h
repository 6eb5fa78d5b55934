// What can be known of a case's rules before any implementation is loaded.
#pragma once

#include "spec/case.h"

typedef struct Excuses {
    bool is_skipped, expects_error;
    bool depends_on_rules; // some rule expects an error, of whichever implementation
} Excuses;

// A condition on `isa` or `version` counts as met where that helps. NULL matches no rule.
Excuses case_excuses(const Case *test_case, const Implementation *implementation);
