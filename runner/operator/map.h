// The Map driver: element-wise operators of one or two inputs, with broadcasting. An operator is
// one row of ops/unary/rows.inc or ops/binary/rows.inc, from which MAP_RULE makes its loops.
#pragma once

#include "operator/estimate.h"
#include "operator/infer.h"
#include "operator/scratch.h"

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

// What a formula gives for one element. Each loop keeps only the part that it needs.
typedef struct MapPoint {
    double y, error;
    Estimate slope[2];
    int64_t whole;
} MapPoint;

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

// Defines `<name>_rule` around the inline function `<name>_at`, which is a MapPoint of (setting,
// a, b, a as an integer, b as an integer).
#define MAP_RULE(name, rule_flags)                                                                 \
    VECTORIZED static void name##_values(const MapSetting *setting, int64_t count,                 \
                                         const double *a, const double *b, double *restrict y,     \
                                         double *restrict error) {                                 \
        for (int64_t i = 0; i < count; i++) {                                                      \
            MapPoint point = name##_at(setting, a[i], b[i], 0, 0);                                 \
            y[i] = point.y;                                                                        \
            error[i] = point.error;                                                                \
        }                                                                                          \
    }                                                                                              \
    VECTORIZED static void name##_slopes(const MapSetting *setting, int64_t count,                 \
                                         const double *a, const double *b, int slot,               \
                                         Estimate *restrict slope) {                               \
        for (int64_t i = 0; i < count; i++) {                                                      \
            MapPoint point = name##_at(setting, a[i], b[i], 0, 0);                                 \
            slope[i] = slot == 0 ? point.slope[0] : point.slope[1];                                \
        }                                                                                          \
    }                                                                                              \
    static void name##_integers(const MapSetting *setting, int64_t count, const int64_t *a,        \
                                const int64_t *b, int64_t *y) {                                    \
        for (int64_t i = 0; i < count; i++)                                                        \
            y[i] = name##_at(setting, 0, 0, a[i], b[i]).whole;                                     \
    }                                                                                              \
    static const MapRule name##_rule = {rule_flags, name##_values, name##_slopes, name##_integers};

// A row's Operator. `fields` are its own, in parentheses.
#define MAP_OPERATOR(op, flags, starter, fields)                                                   \
    {                                                                                              \
        .name = #op, .example = (starter),                                                         \
        .infer = (flags)&MAP_KEEPS_SHAPE ? map_infer_onto_first : infer_elementwise,               \
        .forward = map_forward, .backward = (flags)&MAP_NO_GRADIENT ? NULL : map_backward,         \
        .scratch = scratch_of_broadcasts, .map = &op##_rule, MAP_FIELDS fields                     \
    }
#define MAP_FIELDS(...) __VA_ARGS__

static inline int64_t wrapping_add(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

// A rule made ready for one problem.
typedef struct Mapper {
    const MapRule *rule;
    MapSetting setting;
    double operand_error[2];       // relative, for an operand that the arithmetic cannot hold
    double table, table_underflow; // of the type of a table that may hold the function, else 0
} Mapper;

// Either operand may be NULL.
Mapper mapper_for(const Reference *reference, const Operator *op, const Attr *attrs,
                  const Tensor *a, const Tensor *b);

// The rule's values for at most a tile. `error` includes those of the operands and of a table's
// entry.
void mapper_values(const Mapper *mapper, int64_t count, const double *a, const double *b, double *y,
                   double *error);

bool map_infer_onto_first(Inference *call);
void map_forward(Reference *reference);
void map_backward(Reference *reference);
