// Keys' cubic filter, with the coefficient `a`, at a signed distance from its centre.
#pragma once

#include "operator/estimate.h"

static inline double cubic_weight(double a, double distance) {
    double t = fabs(distance);
    if (t <= 1)
        return (t - 1) * ((a + 2) * t * t - t - 1);
    return t < 2 ? a * (t - 1) * (t - 2) * (t - 2) : 0;
}

static inline double cubic_slope(double a, double distance) {
    double t = fabs(distance), outer = t < 2 ? a * (t - 2) * (3 * t - 4) : 0;
    return (distance < 0 ? -1 : 1) * (t <= 1 ? t * (3 * (a + 2) * t - 2 * (a + 3)) : outer);
}

// The absolute error of a weight, in units of roundoff. Kernels expand the polynomial, whose terms
// then cancel: most of all in the outer lobe.
static inline double cubic_roundings(double a, double distance) {
    return fabs(distance) < 1 ? 6 + 3 * fabs(a) : 2 + 40 * fabs(a);
}
