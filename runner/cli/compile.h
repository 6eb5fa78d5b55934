#pragma once

#include "base/text.h"
#include "operator/implementation.h"

typedef struct Compiled {
    const char *library; // its path, or NULL
    const char *why;     // if there is none; the compiler's own messages go to standard error
    bool lacks_compiler;
} Compiled;

// Compiles a C plug-in, or finds it in the cache.
Compiled compile_plugin(const char *source, Arena *arena);

// The same for a source in a back end's own language.
Compiled compile_plugin_with(const Implementation *builder, const char *source, Arena *arena);
