// The calling thread's floating-point controls, which a kernel must leave as it found them.
#pragma once

#include <stdbool.h>

#include "base/text.h"

typedef struct FloatMode {
    int rounding, long_rounding; // FE_TONEAREST or the like; x86 has a second for long double
    bool flushes_results, flushes_operands;
    int traps;
} FloatMode;

FloatMode float_mode(void);

// Appends how `to` differs, such as "flush-to-zero on". False if it does not.
bool float_mode_compare(FloatMode from, FloatMode to, Text *change);
