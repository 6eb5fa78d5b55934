// The Map driver: element-wise operators of one or two inputs, with broadcasting. An operator is
// one row of ops/unary/rows.inc or ops/binary/rows.inc, from which MAP_RULE makes its loops.
#pragma once

#include "operator/infer.h"
#include "operator/map_rule.h"
#include "operator/scratch.h"

// What a formula gives for one element. Each loop keeps only the part that it needs.
typedef struct MapPoint {
    double y, error;
    Estimate slope[2];
    int64_t whole;
} MapPoint;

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

bool map_infer_onto_first(Inference *call);
void map_forward(Reference *reference);
void map_backward(Reference *reference);
