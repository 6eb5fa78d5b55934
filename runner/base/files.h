#pragma once

#include <stdbool.h>

// Each makes whatever folders are missing: those above `path`, or those and `path` itself. False,
// with errno set, if one cannot be made.
bool make_parents(const char *path);
bool make_folders(const char *path);
