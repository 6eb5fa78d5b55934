#pragma once

#include "operator/operator.h"

enum { CONDITION, A, B };

// Forward or backward, as the problem says.
void where_reference(Reference *reference);

extern const FurtherRun where_runs[];
