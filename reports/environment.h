// The machine that a run took place on.
#pragma once

#include "base/arena.h"

typedef struct Environment {
    const char *os; // "Linux 6.1.0"
    const char *architecture;
    const char *processor; // its model name, or NULL if the system does not tell
} Environment;

Environment environment_read(Arena *arena);
