// The parts of a mixture of experts.
#pragma once

#include "operator/operator.h"

enum { GROUPED_A, GROUPED_B, GROUPED_OFFSETS };
enum { MOE_X, MOE_GATE, MOE_UP, MOE_DOWN, MOE_WEIGHTS, MOE_EXPERTS };
enum { ROUTE_WEIGHTS, ROUTE_EXPERTS };

void grouped_matmul_expose(const Problem *problem, int slot, uint64_t key);
extern const FurtherRun grouped_matmul_runs[];
void moe_expose(const Problem *problem, int slot, uint64_t key);
void moe_route_expose(const Problem *problem, int slot, uint64_t key);
RowKinds moe_route_row_kinds(const Problem *problem);
extern const FurtherRun moe_route_runs[];

// Forward or backward, as the problem says.
void grouped_matmul_reference(Reference *reference);
void moe_route_reference(Reference *reference);
