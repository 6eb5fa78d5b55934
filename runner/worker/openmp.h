// OpenMP's threads serve the whole process, so a mode that a kernel leaves in them lasts.
#pragma once

#include "worker/float_mode.h"

// As float_mode_compare(), for the threads of the module's OpenMP, if it has any. Each may also
// have the mode `earlier`, since it may have been started then.
bool openmp_mode_compare(void *module, FloatMode from, FloatMode earlier, Text *change);
