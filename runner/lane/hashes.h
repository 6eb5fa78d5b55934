// The hashes by which a report tells whether two results had the same data.
#pragma once

#include "lane/entry.h"

// Gives these entries' results the hashes of the current trial's inputs and of their own outputs.
// That of inputs which could not be made is 0.
void record_hashes(const Bout *bout, bool has_inputs, Entry *const *entries, int count);
