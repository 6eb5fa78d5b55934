// Reads rows.inc twice: for each row's loops, then for its declaration.
#include "ops/unary/activations.h"
#include "ops/unary/expose.h"

#define UNARY(op, flags, fields, ...)                                                              \
    static inline MapPoint op##_at(const MapSetting *setting, double x, double b, int64_t n,       \
                                   int64_t m) {                                                    \
        const double *attr = setting->attr, u = setting->unit, U = setting->narrow;                \
        const bool is_unsigned = setting->is_unsigned;                                             \
        double y = 0, error = 0;                                                                   \
        Estimate dx = {0};                                                                         \
        int64_t whole = 0;                                                                         \
        (void)attr, (void)u, (void)U, (void)is_unsigned, (void)b, (void)n, (void)m;                \
        {__VA_ARGS__};                                                                             \
        return (MapPoint){y, error, {dx}, whole};                                                  \
    }                                                                                              \
    MAP_RULE(op, flags)
#include "ops/unary/rows.inc"
#undef UNARY

#define TAKES(types)                                                                               \
    .inputs = (const PortDecl[]){{"x", "The operand", types}, {0}},                                \
    .outputs = (const PortDecl[]) {                                                                \
        {"y", "The result, with the shape of x", types}, {                                         \
            0                                                                                      \
        }                                                                                          \
    }

// A row may give an example of its own.
#pragma GCC diagnostic ignored "-Woverride-init"
#define EXAMPLE "inputs:\n  x: {shape: [2, 17, 5]}\n"
#define UNARY(op, flags, fields, ...) MAP_OPERATOR(op, flags, EXAMPLE, fields),

static const Operator operators[] = {
#include "ops/unary/rows.inc"
};

const Family unary_family = {operators, LENGTH(operators)};
