// One element of any type, on the device. Types are told apart at run time, so that a kernel is
// compiled once, or once for each precision, and not once for each mix of types.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <math.h>

#include "tensor/dtype.h"
#include "tensor/minifloat.h"

// What load() and store() know. Two threads could not write the halves of one byte.
constexpr Dtype BYTE_TYPES =
    OPSPEC_I8 | OPSPEC_U8 | OPSPEC_BOOL | OPSPEC_F8E4M3FN | OPSPEC_F8E5M2 | OPSPEC_F8E8M0;
constexpr Dtype KNOWN_TYPES =
    (BYTE_TYPES | DTYPES_FLOAT | DTYPES_INTEGER | DTYPES_COMPLEX) & ~DTYPES_4_BIT;

// The switches over types are long, and every kernel has several.
#define OUT_OF_LINE static __device__ __attribute__((noinline, unused))

enum Kind { KIND_REAL, KIND_SIGNED, KIND_UNSIGNED };

struct Number {
    double real, imaginary; // `real` is set for an integer too, rounded if need be
    Kind kind;
    int64_t bits; // an integer, exactly
};

// How the call's numbers are added.
struct Arithmetic {
    bool single;    // no tensor needs more than f32
    Dtype sum_type; // in which integers wrap; 0 if they count as reals
};

__host__ __device__ inline int size_of(Dtype dtype) {
    return dtype & OPSPEC_C128                                           ? 16
           : dtype & (OPSPEC_F64 | OPSPEC_I64 | OPSPEC_U64 | OPSPEC_C64) ? 8
           : dtype & (OPSPEC_F32 | OPSPEC_I32 | OPSPEC_U32)              ? 4
           : dtype & BYTE_TYPES                                          ? 1
                                                                         : 2;
}

__device__ inline Number real_number(double real, double imaginary = 0) {
    return {real, imaginary, KIND_REAL, 0};
}

__device__ inline Number signed_number(int64_t value) {
    return {(double)value, 0, KIND_SIGNED, value};
}

__device__ inline Number unsigned_number(uint64_t value) {
    return {(double)value, 0, KIND_UNSIGNED, (int64_t)value};
}

OUT_OF_LINE Number load(Dtype dtype, const void *data, int64_t at) {
    // clang-format off
    switch (dtype) {
    case OPSPEC_F64: return real_number(((const double *)data)[at]);
    case OPSPEC_F32: return real_number(((const float *)data)[at]);
    case OPSPEC_F16: return real_number(__half2float(((const __half *)data)[at]));
    case OPSPEC_BF16: return real_number(__bfloat162float(((const __nv_bfloat16 *)data)[at]));
    case OPSPEC_F8E4M3FN: return real_number(minifloat_decode(E4M3FN, ((const uint8_t *)data)[at]));
    case OPSPEC_F8E5M2: return real_number(minifloat_decode(E5M2, ((const uint8_t *)data)[at]));
    case OPSPEC_F8E8M0: return real_number(e8m0_decode(((const uint8_t *)data)[at]));
    case OPSPEC_I64: return signed_number(((const int64_t *)data)[at]);
    case OPSPEC_I32: return signed_number(((const int32_t *)data)[at]);
    case OPSPEC_I16: return signed_number(((const int16_t *)data)[at]);
    case OPSPEC_I8: return signed_number(((const int8_t *)data)[at]);
    case OPSPEC_U64: return unsigned_number(((const uint64_t *)data)[at]);
    case OPSPEC_U32: return unsigned_number(((const uint32_t *)data)[at]);
    case OPSPEC_U16: return unsigned_number(((const uint16_t *)data)[at]);
    case OPSPEC_C64: return real_number(((const float *)data)[2 * at], ((const float *)data)[2 * at + 1]);
    case OPSPEC_C128: return real_number(((const double *)data)[2 * at], ((const double *)data)[2 * at + 1]);
    default: return unsigned_number(((const uint8_t *)data)[at]);
    }
    // clang-format on
}

// Rounds half to even. Processors differ on converting NaN or what does not fit, so neither is.
__device__ inline Number whole_number(double value) {
    if (value < 0)
        return signed_number(value <= -0x1p63 ? INT64_MIN : (int64_t)rint(value));
    return unsigned_number(value >= 0x1p64 ? UINT64_MAX : value > 0 ? (uint64_t)rint(value) : 0);
}

__device__ inline int64_t saturate(Number number, Dtype dtype) {
    if (number.kind == KIND_REAL)
        number = whole_number(number.real);
    int sign_bits = dtype & DTYPES_SIGNED ? 1 : 0;
    uint64_t highest = UINT64_MAX >> (64 - 8 * size_of(dtype) + sign_bits);
    int64_t lowest = sign_bits ? ~(int64_t)highest : 0;
    if (number.real < 0)
        return number.bits < lowest ? lowest : number.bits;
    return (uint64_t)number.bits > highest ? (int64_t)highest : number.bits;
}

OUT_OF_LINE void store(Dtype dtype, void *data, int64_t at, Number number) {
    int64_t bits = dtype & DTYPES_INTEGER ? saturate(number, dtype) : 0;
    // clang-format off
    switch (dtype) {
    case OPSPEC_F64: ((double *)data)[at] = number.real; break;
    case OPSPEC_F32: ((float *)data)[at] = (float)number.real; break;
    case OPSPEC_F16: ((__half *)data)[at] = __double2half(number.real); break;
    case OPSPEC_BF16: ((__nv_bfloat16 *)data)[at] = __double2bfloat16(number.real); break;
    case OPSPEC_F8E4M3FN: ((uint8_t *)data)[at] = minifloat_encode(E4M3FN, number.real); break;
    case OPSPEC_F8E5M2: ((uint8_t *)data)[at] = minifloat_encode(E5M2, number.real); break;
    case OPSPEC_F8E8M0: ((uint8_t *)data)[at] = e8m0_encode(number.real); break;
    case OPSPEC_I64: case OPSPEC_U64: ((uint64_t *)data)[at] = (uint64_t)bits; break;
    case OPSPEC_I32: case OPSPEC_U32: ((uint32_t *)data)[at] = (uint32_t)bits; break;
    case OPSPEC_I16: case OPSPEC_U16: ((uint16_t *)data)[at] = (uint16_t)bits; break;
    case OPSPEC_I8: case OPSPEC_U8: ((uint8_t *)data)[at] = (uint8_t)bits; break;
    case OPSPEC_BOOL: ((uint8_t *)data)[at] = number.real != 0; break;
    case OPSPEC_C64:
        ((float *)data)[2 * at] = (float)number.real;
        ((float *)data)[2 * at + 1] = (float)number.imaginary;
        break;
    default:
        ((double *)data)[2 * at] = number.real;
        ((double *)data)[2 * at + 1] = number.imaginary;
    }
    // clang-format on
}

OUT_OF_LINE Number add(Arithmetic arithmetic, Number a, Number b) {
    if (arithmetic.sum_type && a.kind != KIND_REAL && b.kind != KIND_REAL) {
        int spare = 64 - 8 * size_of(arithmetic.sum_type);
        uint64_t raised = ((uint64_t)a.bits + (uint64_t)b.bits) << spare;
        return arithmetic.sum_type & DTYPES_SIGNED ? signed_number((int64_t)raised >> spare)
                                                   : unsigned_number(raised >> spare);
    }
    if (arithmetic.single)
        return real_number((float)a.real + (float)b.real, (float)a.imaginary + (float)b.imaginary);
    return real_number(a.real + b.real, a.imaginary + b.imaginary);
}

__device__ inline Number relu(Number number) {
    return number.real < 0 ? Number{0, 0, number.kind, 0} : number;
}
