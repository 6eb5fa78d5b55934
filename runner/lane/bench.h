// The lane's part in --bench: which kernels are timed, and what their times amount to.
#pragma once

#include "lane/entry.h"

// Whether to time an entry whose trials are over. If it passed and is not, its result says why.
bool bench_admits(Entry *entry);

// Puts what a timed trial measured in the entry's result.
void bench_record(const Bout *bout, Entry *entry);

// Sets the ratios among a job's results.
void bench_rank(Result *results, int count);
