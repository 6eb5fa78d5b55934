// Element types, and conversion between them and f64.
//
// A *scalar* is one real number of a tensor: an element, or half of a complex one. The runner holds
// a 4-bit element in the low half of a byte of its own; only a kernel's buffer packs them.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <opspec/kernel.h>

typedef opspec_dtype Dtype;

enum {
    DTYPES_FLOAT = OPSPEC_F64 | OPSPEC_F32 | OPSPEC_F16 | OPSPEC_BF16,
    DTYPES_MINIFLOAT = OPSPEC_F8E4M3FN | OPSPEC_F8E5M2 | OPSPEC_F8E8M0 | OPSPEC_F4E2M1,
    DTYPES_NO_INFINITY = DTYPES_MINIFLOAT & ~OPSPEC_F8E5M2,
    DTYPES_4_BIT = OPSPEC_F4E2M1 | OPSPEC_I4 | OPSPEC_U4,
    DTYPES_SIGNED = OPSPEC_I64 | OPSPEC_I32 | OPSPEC_I16 | OPSPEC_I8 | OPSPEC_I4,
    DTYPES_UNSIGNED = OPSPEC_U64 | OPSPEC_U32 | OPSPEC_U16 | OPSPEC_U8 | OPSPEC_U4,
    DTYPES_INTEGER = DTYPES_SIGNED | DTYPES_UNSIGNED,
    DTYPES_COMPLEX = OPSPEC_C64 | OPSPEC_C128,
    DTYPES_REAL = DTYPES_FLOAT | DTYPES_MINIFLOAT | DTYPES_INTEGER,
    DTYPES_ALL = DTYPES_REAL | DTYPES_COMPLEX | OPSPEC_BOOL,
};

typedef struct DtypeInfo {
    Dtype dtype;
    const char *name;
    const char *aliases; // between spaces
    int size;            // bytes an element, as the runner holds it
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

// Of one element in a kernel's buffer.
static inline int dtype_bits(Dtype dtype) {
    return dtype & DTYPES_4_BIT ? 4 : 8 * dtype_info(dtype)->size;
}

// The type with this name or alias in any letter case, or 0.
Dtype dtype_parse(const char *name);

// Half the distance from 1 to the next value; 0 for integers and bool.
double dtype_roundoff(Dtype dtype);

// f64 for any real float, c128 for a complex one, and any other type as it is.
static inline Dtype dtype_in_f64(Dtype dtype) {
    if (!dtype_info(dtype)->precision)
        return dtype;
    return dtype & DTYPES_COMPLEX ? OPSPEC_C128 : OPSPEC_F64;
}

// Whether it is a float with fewer digits than f32.
static inline bool dtype_is_narrow(Dtype dtype) {
    return dtype & (OPSPEC_F16 | OPSPEC_BF16 | DTYPES_MINIFLOAT);
}

// 0 for integers and bool.
double dtype_smallest_normal(Dtype dtype);

// The distance between neighbouring values at the magnitude of `value`; 1 for integers and bool.
double dtype_spacing(Dtype dtype, double value);

// What dtype_store() would keep of `value`.
double dtype_round(Dtype dtype, double value);

// Whether a floating-point type has nothing to round `value` to: it lies past the range of a type
// without infinity, or is NaN where there is none.
bool dtype_lacks(Dtype dtype, double value);

// These four convert `count` scalars, from scalar number `first` of `data`.
void dtype_load(Dtype dtype, const void *data, int64_t first, int64_t count, double *values);

// Rounds half to even. Types without infinity saturate, those without NaN take it as 0, and bool
// takes all but 0 as true.
void dtype_store(Dtype dtype, void *data, int64_t first, int64_t count, const double *values);

// For integers and bool, exactly. A u64 keeps its bits, and storing wraps.
void dtype_load_integers(Dtype dtype, const void *data, int64_t first, int64_t count,
                         int64_t *values);
void dtype_store_integers(Dtype dtype, void *data, int64_t first, int64_t count,
                          const int64_t *values);
