// CUDA C++ for a host compiler. A thread runs until it ends or waits, so every atomic is plain.
#pragma once

#include <math.h>
#include <string.h>

#include <type_traits>

#include "cuda_runtime_api.h"

#define __global__
#define __device__
#define __host__
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
// One block runs at a time. As thread-local storage, the emulator can find it all and poison it.
#define __shared__ thread_local

constexpr int warpSize = 32;
typedef struct CUstream_st *cudaStream_t; // all work is done before its launch returns

struct dim3 : uint3 {
    dim3(unsigned across = 1, unsigned down = 1, unsigned deep = 1) : uint3{across, down, deep} {
    }
    dim3(uint3 sizes) : uint3(sizes) {
    }
};

// clang-format off
#define EMULATOR_VECTORS(name, T)                                                                  \
    struct alignas(2 * sizeof(T)) name##2 { T x, y; };                                             \
    struct alignas(16) name##4 { T x, y, z, w; };                                                  \
    inline name##2 make_##name##2(T x, T y) { return {x, y}; }                                     \
    inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
EMULATOR_VECTORS(float, float)
EMULATOR_VECTORS(double, double)
EMULATOR_VECTORS(int, int)
EMULATOR_VECTORS(uint, unsigned)
// clang-format on

template <typename T> cudaError_t cudaMalloc(T **memory, size_t bytes) {
    return cudaMalloc((void **)memory, bytes);
}

inline cudaError_t cudaMemsetAsync(void *memory, int byte, size_t bytes, cudaStream_t = nullptr) {
    return cudaMemset(memory, byte, bytes);
}

inline cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind,
                                   cudaStream_t = nullptr) {
    return cudaMemcpy(to, from, bytes, kind);
}

inline cudaError_t cudaStreamSynchronize(cudaStream_t) {
    return cudaDeviceSynchronize();
}

// kernel<<<...>>>(arguments) is emulator_launcher(kernel, ...)(arguments).
template <typename Kernel>
auto emulator_launcher(Kernel kernel, dim3 grid, dim3 block, size_t dynamic_bytes = 0,
                       cudaStream_t = nullptr) {
    return [=](auto... arguments) {
        __shared__ char shared;
        auto thread = [&] { kernel(arguments...); };
        EmulatorLaunch launch = {
            grid,    block,  dynamic_bytes, [](const void *run) { (*(decltype(thread) *)run)(); },
            &thread, &shared};
        emulator_launch(&launch);
    };
}

// `extern __shared__ T name[]` is `T *name = EmulatorDynamicShared()`.
struct EmulatorDynamicShared {
    template <typename T> operator T *() const {
        return (T *)emulator_dynamic_shared();
    }
};

// A lane outside the thread's own group of `width` gives it its own value back.
template <typename T> T emulator_take(unsigned mask, T value, int lane, int width) {
    uint64_t bits = 0;
    static_assert(sizeof value <= sizeof bits);
    memcpy(&bits, &value, sizeof value);
    int own = emulator_lane();
    bool is_in_group = lane >= 0 && lane / width == own / width;
    bits = emulator_meet_warp(mask, bits, is_in_group ? lane : own).value;
    memcpy((void *)&value, &bits, sizeof value);
    return value;
}

// clang-format off
template <typename T> T __shfl_sync(unsigned mask, T value, int lane, int width = warpSize) {
    return emulator_take(mask, value, emulator_lane() / width * width + (lane & (width - 1)), width);
}
template <typename T> T __shfl_up_sync(unsigned mask, T value, int by, int width = warpSize) {
    return emulator_take(mask, value, emulator_lane() - by, width);
}
template <typename T> T __shfl_down_sync(unsigned mask, T value, int by, int width = warpSize) {
    return emulator_take(mask, value, emulator_lane() + by, width);
}
template <typename T> T __shfl_xor_sync(unsigned mask, T value, int bits, int width = warpSize) {
    int lane = emulator_lane() ^ bits; // an earlier group may be read
    return emulator_take(mask, value, lane, lane < emulator_lane() ? warpSize : width);
}
inline unsigned __ballot_sync(unsigned mask, int vote) { return emulator_meet_warp(mask, vote != 0, 0).ayes; }
inline int __all_sync(unsigned mask, int vote) { return !emulator_meet_warp(mask, vote != 0, 0).noes; }
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline void __syncwarp(unsigned mask = ~0U) { emulator_meet_warp(mask, 0, 0); }

inline void __syncthreads() { emulator_meet_block(0); }
inline int __syncthreads_count(int vote) { return emulator_meet_block(vote); }
inline int __syncthreads_or(int vote) { return emulator_meet_block(vote) != 0; }
inline int __syncthreads_and(int vote) { return emulator_meet_block(!vote) == 0; }
inline void __threadfence() {}
inline void __trap() { emulator_trap(); }

template <typename A, typename B> std::common_type_t<A, B> min(A a, B b) { return b < a || a != a ? b : a; }
template <typename A, typename B> std::common_type_t<A, B> max(A a, B b) { return b > a || a != a ? b : a; }

#define EMULATOR_ATOMIC(name, result)                                                              \
    template <typename T> T name(T *address, std::type_identity_t<T> value) {                      \
        T old = *address;                                                                          \
        *address = (result);                                                                       \
        return old;                                                                                \
    }
EMULATOR_ATOMIC(atomicAdd, old + value)
EMULATOR_ATOMIC(atomicSub, old - value)
EMULATOR_ATOMIC(atomicMin, min(old, value))
EMULATOR_ATOMIC(atomicMax, max(old, value))
EMULATOR_ATOMIC(atomicAnd, old & value)
EMULATOR_ATOMIC(atomicOr, old | value)
EMULATOR_ATOMIC(atomicExch, value)
template <typename T> T atomicCAS(T *address, std::type_identity_t<T> expected, std::type_identity_t<T> value) {
    return atomicExch(address, *address == expected ? value : *address);
}

template <typename T> T __ldg(const T *address) { return *address; }
inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline int __float_as_int(float value) { return __builtin_bit_cast(int, value); }
inline float __int_as_float(int bits) { return __builtin_bit_cast(float, bits); }
inline unsigned __float_as_uint(float value) { return __builtin_bit_cast(unsigned, value); }
inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline float __fdividef(float a, float b) { return a / b; }
inline double __dadd_rn(double a, double b) { return a + b; }
inline double __dmul_rn(double a, double b) { return a * b; }
inline float rsqrtf(float value) { return 1 / sqrtf(value); }
// glibc declares these names, but exports neither.
#define __expf(value) expf(value)
#define __logf(value) logf(value)
// clang-format on
