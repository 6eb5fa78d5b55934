// Element types, and conversion between them and f64.
//
// A *scalar* is one real number of a tensor: an element, or half of a complex one.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <opspec/kernel.h>

typedef opspec_dtype Dtype;

enum {
    DTYPES_FLOAT = OPSPEC_F64 | OPSPEC_F32 | OPSPEC_F16 | OPSPEC_BF16,
    DTYPES_SIGNED = OPSPEC_I64 | OPSPEC_I32 | OPSPEC_I16 | OPSPEC_I8,
    DTYPES_UNSIGNED = OPSPEC_U64 | OPSPEC_U32 | OPSPEC_U16 | OPSPEC_U8,
    DTYPES_INTEGER = DTYPES_SIGNED | DTYPES_UNSIGNED,
    DTYPES_COMPLEX = OPSPEC_C64 | OPSPEC_C128,
    DTYPES_REAL = DTYPES_FLOAT | DTYPES_INTEGER,
    DTYPES_ALL = DTYPES_REAL | DTYPES_COMPLEX | OPSPEC_BOOL,
};

typedef struct DtypeInfo {
    Dtype dtype;
    const char *name;
    const char *aliases; // between spaces
    int size;            // bytes an element
    int parts;           // scalars an element
    Dtype scalar;        // the type of those
    int precision;       // bits of significand, the hidden one too; 0 for integers and bool
    int min_exponent;    // of the smallest normal number
    double lowest, highest;
} DtypeInfo;

extern const DtypeInfo dtype_table[];
extern const int dtype_count;

static inline const DtypeInfo *dtype_info(Dtype dtype) {
    return &dtype_table[__builtin_ctz(dtype)];
}

static inline const char *dtype_name(Dtype dtype) {
    return dtype_info(dtype)->name;
}

// The type with this name or alias in any letter case, or 0.
Dtype dtype_parse(const char *name);

// Half the distance from 1 to the next value; 0 for integers and bool.
double dtype_roundoff(Dtype dtype);

// The distance between neighbouring values at the magnitude of `value`; 1 for integers and bool.
double dtype_spacing(Dtype dtype, double value);

// What dtype_store() would keep of `value`.
double dtype_round(Dtype dtype, double value);

// These four convert `count` scalars, from scalar number `first` of `data`.
void dtype_load(Dtype dtype, const void *data, int64_t first, int64_t count, double *values);

// Rounds half to even. Integers saturate and take NaN as 0; bool takes all but 0 as true.
void dtype_store(Dtype dtype, void *data, int64_t first, int64_t count, const double *values);

// For integers and bool, exactly. A u64 keeps its bits, and storing wraps.
void dtype_load_integers(Dtype dtype, const void *data, int64_t first, int64_t count,
                         int64_t *values);
void dtype_store_integers(Dtype dtype, void *data, int64_t first, int64_t count,
                          const int64_t *values);
