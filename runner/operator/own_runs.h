// Further runs for an operator of which nothing is known but its inputs' shapes and types.
#pragma once

#include "operator/further.h"

extern const FurtherRun own_runs[];

// For an Operator that is a formula, or that a script defines.
#define OWN_RUN_FIELDS .may_lose_nan = true, .may_seek_least = true, .further_runs = own_runs
