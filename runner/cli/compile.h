#pragma once

#include "base/text.h"
#include "operator/implementation.h"

// Compiles a C plug-in, or finds it in the cache, and gives the path of the shared library. Gives
// NULL, with the reason, if it cannot; the compiler's own messages go to standard error.
const char *compile_plugin(const char *source, Arena *arena, Text *why);

// The same for a source in a back end's own language.
const char *compile_plugin_with(const Implementation *builder, const char *source, Arena *arena,
                                Text *why);
