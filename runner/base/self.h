#pragma once

#include "base/arena.h"

// The path of a file that is built beside the running program, such as a module or the header.
const char *self_relative(Arena *arena, const char *path);
