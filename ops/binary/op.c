// Reads rows.inc twice: for each row's loops, then for its declaration.
#include "operator/map.h"

#define BINARY(op, flags, fields, ...)                                                             \
    static inline MapPoint op##_at(const MapSetting *setting, double a, double b, int64_t n,       \
                                   int64_t m) {                                                    \
        const double *attr = setting->attr, u = setting->unit, U = setting->narrow;                \
        const bool is_unsigned = setting->is_unsigned;                                             \
        double y = 0, error = 0;                                                                   \
        Estimate da = {0}, db = {0};                                                               \
        int64_t whole = 0;                                                                         \
        (void)attr, (void)u, (void)U, (void)is_unsigned, (void)n, (void)m;                         \
        {__VA_ARGS__};                                                                             \
        return (MapPoint){y, error, {da, db}, whole};                                              \
    }                                                                                              \
    MAP_RULE(op, flags)
#include "ops/binary/rows.inc"
#undef BINARY

#define TAKES(types)                                                                               \
    .inputs = (const PortDecl[]){{"a", "The left operand", types},                                 \
                                 {"b", "The right operand", types},                                \
                                 {0}},                                                             \
    .outputs = (const PortDecl[]) {                                                                \
        {"y", "The result, with the broadcast shape", types}, {                                    \
            0                                                                                      \
        }                                                                                          \
    }

#define EXAMPLE "inputs:\n  a: {shape: [2, 17, 5]}\n  b: {shape: [17, 1]}\n"
#define BINARY(op, flags, fields, ...) MAP_OPERATOR(op, flags, EXAMPLE, fields),

static const Operator operators[] = {
#include "ops/binary/rows.inc"
};

const Family binary_family = {operators, LENGTH(operators)};
