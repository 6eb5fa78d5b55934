#pragma once

#include "operator/operator.h"

// The columns of a row that are kept: from `first` up to, but not including, `end`.
Part trilu_kept(const Problem *problem, int64_t row);

extern const FurtherRun trilu_runs[];
void trilu_reference(Reference *reference);
