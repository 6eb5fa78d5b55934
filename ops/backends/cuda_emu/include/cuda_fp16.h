// The two 16-bit types. Arithmetic on them is done in f32, and rounds when it is assigned.
#pragma once

#include <opspec/kernel.h>

#include "cuda_runtime.h"

template <opspec_dtype dtype> struct EmulatorNarrow {
    uint16_t bits;

    EmulatorNarrow() = default;
    EmulatorNarrow(double value) : bits(emulator_narrow(dtype, value)) {
    }
    operator float() const {
        return emulator_widen(dtype, bits);
    }
};

using __half = EmulatorNarrow<OPSPEC_F16>;
using half = __half;
using __nv_bfloat16 = EmulatorNarrow<OPSPEC_BF16>;

// Pairs are for loading and storing, and have no arithmetic.
template <typename T> struct alignas(4) EmulatorPair { T x, y; };

using __half2 = EmulatorPair<__half>;
using half2 = __half2;
using __nv_bfloat162 = EmulatorPair<__nv_bfloat16>;

// clang-format off
inline float2 __half22float2(__half2 pair) { return {pair.x, pair.y}; }
inline __half2 __floats2half2_rn(float x, float y) { return {x, y}; }
inline __half2 __float22half2_rn(float2 pair) { return {pair.x, pair.y}; }
inline float2 __bfloat1622float2(__nv_bfloat162 pair) { return {pair.x, pair.y}; }
inline __nv_bfloat162 __floats2bfloat162_rn(float x, float y) { return {x, y}; }
inline __nv_bfloat162 __float22bfloat162_rn(float2 pair) { return {pair.x, pair.y}; }
inline float __half2float(__half value) { return value; }
inline __half __float2half(float value) { return value; }
inline __half __float2half_rn(float value) { return value; }
inline __half __double2half(double value) { return value; }
inline float __bfloat162float(__nv_bfloat16 value) { return value; }
inline __nv_bfloat16 __float2bfloat16(float value) { return value; }
inline __nv_bfloat16 __float2bfloat16_rn(float value) { return value; }
inline __nv_bfloat16 __double2bfloat16(double value) { return value; }
// clang-format on
