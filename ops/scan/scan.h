// Recurrences with a state that decays. Their allowances are measured: a bound for the worst case
// would grow with each step, where real errors fade.
//
//   delta_rule.c  gated_delta_rule, step by step for the exact results and in chunks with errors
//   selective.c   selective_scan
//   errors.c      the rounding errors that both add
#pragma once

#include "operator/operator.h"

enum { DELTA_Q, DELTA_K, DELTA_V, DELTA_G, DELTA_BETA, DELTA_STATE, DELTA_OFFSETS };
enum { SCAN_U, SCAN_DELTA, SCAN_A, SCAN_B, SCAN_C, SCAN_D, SCAN_Z, SCAN_BIAS, SCAN_STATE };
enum { OUT_Y, OUT_STATE };

void delta_rule_expose(const Problem *problem, int slot, uint64_t key);
RowKinds delta_rule_row_kinds(const Problem *problem);
extern const FurtherRun delta_rule_runs[];
void delta_rule_reference(Reference *reference);
double delta_rule_scratch(const Problem *problem, int threads);

void selective_scan_expose(const Problem *problem, int slot, uint64_t key);
RowKinds selective_scan_row_kinds(const Problem *problem);
void selective_scan_reference(Reference *reference);
double selective_scan_scratch(const Problem *problem, int threads);
