#pragma once

#include "base/arena.h"

// The path of a file beside the running program, such as a module or the header. The build folder
// and an installed copy's home have the same layout, so no path is compiled in.
const char *self_relative(Arena *arena, const char *path);
