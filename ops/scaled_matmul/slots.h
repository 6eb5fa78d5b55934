#pragma once

// An operand's scale is at SCALES plus its own slot, and its zero point likewise.
enum { A, B, SCALES, ZEROS = SCALES + 2, BIAS = ZEROS + 2 };

static inline const char *block_attr(int slot) {
    return slot == A ? "a_block" : "b_block";
}
