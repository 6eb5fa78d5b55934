// The parts of formulas that are too long for a row.
#pragma once

#include "ops/unary/formulas.h"

// Toward zero. A divisor of 0 gives 0, and the driver lets anything pass there.
static inline int64_t whole_quotient(const MapSetting *setting, int64_t n, int64_t m) {
    if (m == 0)
        return 0;
    if (setting->is_unsigned)
        return (int64_t)((uint64_t)n / (uint64_t)m);
    return m == -1 ? wrapping_product(n, -1) : n / m;
}

static inline int64_t whole_remainder(const MapSetting *setting, int64_t n, int64_t m,
                                      bool is_fmod) {
    if (m == 0)
        return 0;
    int64_t rest = (int64_t)((uint64_t)n - (uint64_t)whole_quotient(setting, n, m) * (uint64_t)m);
    return !is_fmod && !setting->is_unsigned && rest != 0 && (rest < 0) != (m < 0) ? rest + m
                                                                                   : rest;
}

// A negative power is truncated, which leaves something only of 1 and -1.
static inline int64_t whole_power(const MapSetting *setting, int64_t n, int64_t m) {
    if (m < 0 && !setting->is_unsigned && n != 1 && n != -1)
        return 0;
    int64_t power = 1;
    for (uint64_t bits = (uint64_t)m; bits; bits >>= 1, n = wrapping_product(n, n))
        power = bits & 1 ? wrapping_product(power, n) : power;
    return power;
}

// Minus the whole part of a quotient, which a kernel has rounded first.
static inline Estimate remainder_slope(const MapSetting *setting, double quotient, bool is_fmod) {
    double (*whole)(double) = is_fmod ? trunc : floor;
    double error = 4 * setting->unit * fabs(quotient) + kept_error(setting, quotient);
    // PyTorch keeps the dividend less its remainder, then the quotient, and takes the nearest
    // integer.
    double exact = whole(quotient), missed = rint(2 * kept_error(setting, exact));
    return unless(!is_finite(error),
                  between(-exact, -greater(whole(quotient + error), exact + missed),
                          -lesser(whole(quotient - error), exact - missed)));
}

// Of a power, which a kernel may compute as exp(b * log(a)).
static inline double power_error(const MapSetting *setting, double y) {
    return exponential_error(setting, log(fabs(y)), y);
}

// The exponent b - 1 is rounded, and the power may be kept before b multiplies it.
static inline Estimate base_slope(const MapSetting *setting, double a, double b) {
    double power = pow(a, b - 1);
    double error = fabs(b) * (2 * power_error(setting, power) + kept_error(setting, power));
    return b == 0 ? exactly(0) : staged(setting, b * power, error);
}

static inline Estimate exponent_slope(const MapSetting *setting, double a, double y) {
    double error = fabs(log(a)) * (2 * power_error(setting, y) + kept_error(setting, y));
    return a == 0 ? within(0, y == 0 ? 0 : UNKNOWN) : staged(setting, y * log(a), error);
}

// The share of the gradient that goes to `a`, if the greater operand is chosen.
static inline Estimate share_of_greater(double a, double b) {
    return a == b ? between(0.5, 0, 1) : unless(isnan(a) || isnan(b), exactly(a > b));
}
