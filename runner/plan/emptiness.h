// Showing that `where` and `exclude` leave nothing of a matrix, without walking it.
#pragma once

#include "spec/template.h"

// After this many combinations without one that is kept, it is worth asking.
enum { FRUITLESS_TRIES = 1 << 16 };

// False if a combination is left, and also if a moment's work cannot tell.
bool matrix_is_surely_empty(const Template *template);
