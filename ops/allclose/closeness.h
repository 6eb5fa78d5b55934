// When two numbers are close, for the reference and for the default data.
#pragma once

#include "operator/estimate.h"
#include "operator/operator.h"

typedef struct Closeness {
    double rtol, atol, slack;
    bool equal_nan;
} Closeness;

static inline Closeness closeness_of(const Attr *attrs) {
    return (Closeness){attrs_real(attrs, "rtol"), attrs_real(attrs, "atol"),
                       attrs_real(attrs, "slack"), attrs_int(attrs, "equal_nan")};
}

static inline double allowance(const Closeness *c, double b) {
    return c->atol + c->rtol * fabs(b) + c->slack;
}

static inline bool is_close(const Closeness *c, double a, double b) {
    if (is_finite(a) && is_finite(b))
        return fabs(a - b) <= allowance(c, b);
    return a == b || (c->equal_nan && isnan(a) && isnan(b));
}
