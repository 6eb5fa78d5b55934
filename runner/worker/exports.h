// What a module exports, by symbol. The opspec binary links library.c, which loads a shared
// library; the library that an interpreter loads links hosted.c, which asks that interpreter.
#pragma once

#include "wire/messages.h"

// Whether 4-bit elements lie two to a byte. NumPy's arrays hold them one to a byte.
extern bool exports_pack_halves;

// Whether a timed call starts and stops the stopwatch itself, to leave out an interpreter's glue.
extern const bool exports_time_themselves;

// Gives the module's handle, or NULL with the readiness and message of `greeting` set.
void *exports_open(const char *path, Arena *arena, Greeting *greeting);

// NULL if the module has no such symbol.
const void *exports_find(void *module, const char *symbol);

// A list that holds every symbol that it exports, and may hold others.
Strings exports_list(void *module, Arena *arena);
