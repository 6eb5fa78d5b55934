#pragma once

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

// For a `count` of 0 or more and a positive `unit`. The division cannot overflow.
#define DIVIDE_UP(count, unit) ((count) / (unit) + ((count) % (unit) != 0))
#define ROUND_UP(count, unit) (DIVIDE_UP(count, unit) * (unit))

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

// Compiles a hot loop for each instruction set, and picks by the processor when the program loads.
// clang would want it on every declaration too, and so gets the plain loop.
#if defined(__x86_64__) && !defined(__clang__)
#define VECTORIZED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define VECTORIZED
#endif
