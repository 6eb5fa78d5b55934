#include "judge/truncation.h"

#include <math.h>

enum {
    FEWEST = 128,
    MOST = 2048,
    MISSES_IN = 32, // a kernel's own errors move a few values across a step before it stores them
};

static bool has_seen_enough(const Truncation *truncation) {
    bool is_ruled_out = truncation->missed > 8 + truncation->counted / MISSES_IN;
    return is_ruled_out || truncation->counted >= MOST;
}

void truncation_add(Truncation *truncation, Dtype dtype, const double *expected,
                    const double *actual, int64_t count) {
    const DtypeInfo *info = dtype_info(dtype);
    double smallest = dtype_smallest_normal(dtype);
    for (int64_t i = 0; i < count && !has_seen_enough(truncation); i++) {
        double size = fabs(expected[i]);
        if (!(size >= smallest && size < info->highest))
            continue;
        double step = dtype_spacing(dtype, size), steps = floor(size / step);
        double fraction = size / step - steps;
        int bin = (int)(fraction * TRUNCATION_BINS);
        // A value that comes again, as in a constant row, is no more evidence.
        if (fraction == 0 || size == truncation->last[bin])
            continue;
        truncation->last[bin] = size;
        truncation->counted++;
        truncation->missed += actual[i] != copysign(steps * step, expected[i]);
        truncation->bins[bin]++;
    }
}

void truncation_join(Truncation *truncation, const Truncation *later) {
    if (has_seen_enough(truncation))
        return;
    truncation->counted += later->counted;
    truncation->missed += later->missed;
    for (int bin = 0; bin < TRUNCATION_BINS; bin++)
        truncation->bins[bin] += later->bins[bin];
}

bool truncation_found(const Truncation *truncation) {
    for (int bin = 0; bin < TRUNCATION_BINS; bin++)
        if (truncation->bins[bin] * 2 * TRUNCATION_BINS < truncation->counted)
            return false;
    return truncation->counted >= FEWEST && truncation->missed * MISSES_IN <= truncation->counted;
}
