#pragma once

#include "base/text.h"

// Compiles a C plug-in, or finds it in the cache, and gives the path of the shared library. Gives
// NULL, with the reason, if it cannot; the compiler's own messages go to standard error.
const char *compile_plugin(const char *source, Arena *arena, Text *why);
