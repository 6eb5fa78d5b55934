// What a module exports, by symbol. The opspec binary links library.c, which loads a shared
// library; the library that an interpreter loads links hosted.c, which asks that interpreter.
#pragma once

#include "wire/messages.h"

// Whether 4-bit elements lie two to a byte. NumPy's arrays hold them one to a byte.
extern bool exports_pack_halves;

// Gives the module's handle, or NULL with the readiness and message of `greeting` set.
void *exports_open(const char *path, Arena *arena, Greeting *greeting);

// NULL if the module has no such symbol.
const void *exports_find(void *module, const char *symbol);

// A list that holds every symbol that it exports, and may hold others.
Strings exports_list(void *module, Arena *arena);

// Follows a run of `kernel` on this call with `count` more, each as bare as it can be made: their
// outputs may be dropped. Gives the first status that is not OPSPEC_OK.
int exports_repeat(const opspec_kernel *kernel, opspec_call *call, int64_t count);
