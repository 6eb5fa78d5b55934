// What two failures must have in common to be told as one.
#pragma once

#include "result/result.h"

// Appends the failure's implementation, kernel, operator, reason and words, without the numbers
// that differ from case to case. Failures are of a kind if this text is the same.
void kind_describe(const Result *failure, Text *text);
