// The loader looks for each of a library's symbols in the process first, so libm's `tanhf` or
// libc's `step` takes the place of a plug-in's own. In an executable the plug-in's would win.
#pragma once

#include "base/arena.h"

// The number of objects that the process has loaded.
int loaded_count(void);

// Points the references of `module`, and of the libraries that came with it, at their own
// definitions. `earlier` is loaded_count() before it was opened. Gives NULL, or why it cannot.
const char *rebind(void *module, int earlier, Arena *arena);
