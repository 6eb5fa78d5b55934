#pragma once

#include <stdint.h>

// Orders two int64_t, rising, for qsort().
static inline int compare_int64(const void *left, const void *right) {
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}
