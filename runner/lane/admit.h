// Decides which of a job's implementations run, and what that takes of the memory budget.
#pragma once

#include "lane/entry.h"

typedef struct Claim {
    double bytes;
    double spare; // more, for explaining a failure
    int threads;  // the most whose scratch fits
} Claim;

// Entries that are not to run are decided.
Claim admit_entries(Bout *bout, Entry *entries, int count);
