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

// clang-format off
inline float __half2float(__half value) { return value; }
inline __half __float2half(float value) { return value; }
inline __half __float2half_rn(float value) { return value; }
inline __half __double2half(double value) { return value; }
inline float __bfloat162float(__nv_bfloat16 value) { return value; }
inline __nv_bfloat16 __float2bfloat16(float value) { return value; }
inline __nv_bfloat16 __float2bfloat16_rn(float value) { return value; }
inline __nv_bfloat16 __double2bfloat16(double value) { return value; }
// clang-format on
