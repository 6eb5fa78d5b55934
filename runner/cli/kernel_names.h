// The names that people give a kernel in their own code, where opspec wants the operator's.
#pragma once

#include <stdbool.h>

#include "base/arena.h"

// Whether `given` is the operator's name with only words on the direction, type or implementation
// around it, as in softmax_forward, my_softmax_f32 or layernorm_bwd.
bool is_decorated_name(const char *given, const char *op, bool backward, Arena *arena);
