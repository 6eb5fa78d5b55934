// What --bench measured of a kernel that passed.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/text.h"

// As --bench-cache asks. By default caches are cold on a GPU, and else warm.
typedef enum BenchCache { BENCH_CACHE_DEFAULT, BENCH_CACHE_WARM, BENCH_CACHE_COLD } BenchCache;

typedef struct Timing {
    int64_t runs;           // that were timed; 0 if none, and then the other numbers mean nothing
    double minimum, median; // seconds a run, above 0
    double spread;          // from the first quartile to the third, as a fraction of the median
    double ratio;           // the median over that of the case's fastest implementation
    double bytes;           // that a run must read and write
    double operations;      // arithmetic ones in a run; 0 unless the operator declares them
    bool by_device;         // by a GPU's own clock, which only a stored report can say
    bool is_cold;           // the caches were emptied before each run
    bool is_part;           // a plug-in named the part to time, and had seen the data before it
    const char *withheld;   // or NULL: why a kernel that passed has no time
} Timing;

double timing_gb_per_second(const Timing *timing);
double timing_gflop_per_second(const Timing *timing);

// Each with three digits and a unit: "12.3 us", and "4.56 GB/s" or "78.9 GFLOP/s".
void text_add_duration(Text *text, double seconds);
void text_add_rate(Text *text, const Timing *timing);
