// Reads the pattern of a mismatch. Each of these appends one line and gives true only if the
// evidence is clear: no guess is better than a wrong one.
#pragma once

#include "judge/evidence.h"

// The first of the readings below that holds, after those of truncated and unwritten outputs.
bool diagnose_mismatch(const Evidence *evidence, const Problem *problem, const Precision *declared,
                       double deadline, Arena *arena, Text *line);

// Whether every element of a narrow output is the right value cut off. It appends nothing.
bool is_cut_off(const Evidence *evidence);

// The wrong values are the right ones moved, scaled or offset.
bool diagnose_values(const Evidence *evidence, bool has_rows, Text *line);

// A single row is scaled or offset.
bool diagnose_one_row(const Evidence *evidence, Text *line);

// They lie only in a tail, on a border, or in one channel or batch. `input` is optional: a place
// that only mirrors its values is not named.
bool diagnose_places(const Evidence *evidence, const Tensor *input, Arena *arena, Text *line);

// They are small, everywhere, and within what some `precision` would allow.
bool diagnose_precision(const Evidence *evidence, const Problem *problem, const Precision *declared,
                        double deadline, Arena *arena, Text *line);
