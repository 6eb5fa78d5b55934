// Cold caches, for --bench.
#pragma once

#include <stdbool.h>

// Passes other data through the caches of the module's GPU, or else of the calling core, until none
// of a call's tensors is left there. The process keeps the memory for that. False if there is none.
bool evict_caches(void);
