// Reads rows.inc twice: for each row's loops, then for its declaration.
#include "ops/binary/arithmetic.h"
#include "ops/unary/expose.h"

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

static const PortDecl compared[] = {
    {"a", "The left operand", DTYPES_REAL | OPSPEC_BOOL},
    {"b", "The right operand", DTYPES_REAL | OPSPEC_BOOL},
    {0},
};
static const PortDecl verdict[] = {
    {"y", "With the broadcast shape; 1 or 0 in a type other than bool", DTYPES_REAL | OPSPEC_BOOL,
     OPSPEC_BOOL},
    {0},
};
#define COMPARES .inputs = compared, .outputs = verdict

static const PortDecl prelu_inputs[] = {
    {"x", "The operand", DTYPES_REAL},
    {"slope", "The slopes below zero, which broadcast to x", DTYPES_REAL},
    {0},
};

#define PRELU_EXAMPLE "inputs:\n  x: {shape: [2, 17, 5]}\n  slope: {shape: [17, 1]}\n"
#define EXAMPLE "inputs:\n  a: {shape: [2, 17, 5]}\n  b: {shape: [17, 1]}\n"
#define BINARY(op, flags, fields, ...)                                                             \
    MAP_OPERATOR(op, flags, (flags)&MAP_KEEPS_SHAPE ? PRELU_EXAMPLE : EXAMPLE, fields),

static const Operator operators[] = {
#include "ops/binary/rows.inc"
};

const Family binary_family = {operators, LENGTH(operators)};
