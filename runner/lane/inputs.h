// The data of a case for one seed.
#pragma once

#include "lane/probe.h"

// Gives every input, and every output whose old contents count, its data.
// `probe` is NULL for the case's own data. False, with the reason, if a file cannot be read.
bool inputs_make(Case *test_case, uint64_t seed, const Probe *probe, Arena *arena, Text *why);

// Why the case is invalid, by its arguments or by the data just made; or NULL.
const char *case_fault(const Case *test_case, Arena *arena);
