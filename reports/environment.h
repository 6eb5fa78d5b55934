// The machine that a run took place on.
#pragma once

#include "result/summary.h"

// This one, unless the summary is of stored reports.
Environment environment_of(const Summary *summary, Arena *arena);
