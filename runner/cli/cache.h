// Compiled plug-ins, kept between runs. A library's name holds the key of its inputs and a hash of
// its own bytes, so runs at the same time never load each other's, and damage shows.
#pragma once

#include <stdint.h>

#include "base/text.h"

// The user's cache or, if that cannot be written, a folder of theirs among the temporary files.
// NULL, with the reason, if there is neither.
const char *cache_folder(Arena *arena, Text *why);

// An undamaged library with this key, or NULL.
const char *cache_find(const char *folder, uint64_t key, Arena *arena);

// Renames a new library, which lies in `folder`, into its place. NULL if it cannot.
const char *cache_add(const char *folder, uint64_t key, const char *library, Arena *arena);
