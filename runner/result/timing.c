#include "result/timing.h"

double timing_gb_per_second(const Timing *timing) {
    return timing->bytes / timing->median * 1e-9;
}

double timing_gflop_per_second(const Timing *timing) {
    return timing->operations / timing->median * 1e-9;
}

static void add_figure(Text *text, double value, const char *unit) {
    text_format(text, value >= 99.95 ? "%.0f %s" : "%#.3g %s", value, unit);
}

void text_add_duration(Text *text, double seconds) {
    static const char *const units[] = {"s", "ms", "us", "ns"};
    size_t unit = 0;
    for (; seconds < 0.9995 && unit + 1 < LENGTH(units); unit++)
        seconds *= 1000;
    add_figure(text, seconds, units[unit]);
}

void text_add_rate(Text *text, const Timing *timing) {
    if (timing->operations > 0)
        add_figure(text, timing_gflop_per_second(timing), "GFLOP/s");
    else
        add_figure(text, timing_gb_per_second(timing), "GB/s");
}
