// The loops of one element-wise operator, and its traits. map.h makes them from a row.
#pragma once

#include "operator/estimate.h"
#include "operator/operator.h"

enum { MAP_MAX_ATTRS = 4 };

// What a formula knows besides its operands.
typedef struct MapSetting {
    // The attributes in their declared order: text as the number of its choice, NaN if absent.
    double attr[MAP_MAX_ATTRS];
    double unit, narrow, flush, largest; // as in Model
    double underflow, largest_kept;      // of the narrow type, or else of the arithmetic
    double stage, stage_underflow;       // of declared intermediates, else 0
    Dtype integer_type;                  // that `whole` wraps in; 0 unless it is wanted
    bool is_unsigned;                    // integer operands hold the bits of a u64
} MapSetting;

static inline void map_use_integers(MapSetting *setting, Dtype type) {
    setting->integer_type = type;
    setting->is_unsigned = type == OPSPEC_U64;
}

enum {
    MAP_EXACT = 1 << 0,       // `y` involves no rounding
    MAP_INTEGERS = 1 << 1,    // the formula sets `whole`
    MAP_NO_GRADIENT = 1 << 2, // it sets no slope
    MAP_ADDS = 1 << 3,        // as a fused step, `b` may be what a kernel starts its sum from
    MAP_DIVIDES = 1 << 4,     // any integer passes where `b` is 0
    MAP_SAWTOOTH = 1 << 5,    // `y` rises with `a` at a slope of 1, and now and then drops
    MAP_KEEPS_SHAPE = 1 << 6, // `b` must broadcast to the shape of `a`
    MAP_SHARES_TIES = 1 << 7, // where `a` equals `b`, their gradients must add up to dy
};

// A unary operator is given `a` as `b` too.
struct MapRule {
    int flags;
    void (*values)(const MapSetting *setting, int64_t count, const double *a, const double *b,
                   double *y, double *error);
    void (*slopes)(const MapSetting *setting, int64_t count, const double *a, const double *b,
                   int slot, Estimate *slope);
    void (*integers)(const MapSetting *setting, int64_t count, const int64_t *a, const int64_t *b,
                     int64_t *y);
};

static inline int64_t wrapping_add(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a + (uint64_t)b);
}
