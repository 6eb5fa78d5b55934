// Tells a want of files, processes or memory from a fault of the code under test. The loader, the
// interpreter and the libraries report one only in words.
#pragma once

#include <stdbool.h>

#include "base/arena.h"

// Each gives what is short and what to do about it, or NULL.
const char *shortage_in(const char *why_it_did_not_start, Arena *arena);

// Only the last words of the worker itself or of a threading runtime count here, since a kernel
// may use up memory or files by a fault of its own. `printed` may be NULL.
const char *shortage_at_exit(const char *printed, Arena *arena);

bool has_file_to_spare(int open_file);
