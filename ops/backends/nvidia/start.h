// For the `start` of a library's module.
#pragma once

#include "ops/backends/nvidia/task.h"

// `version` has three numbers. `error` is NULL, or the library's words for why it has no handle.
static inline int nvidia_started(opspec_startup *startup, const int *version, const char *error) {
    snprintf(startup->version, sizeof startup->version, "%d.%d.%d", version[MAJOR_VERSION],
             version[MINOR_VERSION], version[PATCH_LEVEL]);
    if (error)
        snprintf(startup->message, sizeof startup->message, "the library cannot start: %s", error);
    task_has_card = !error;
    return error ? OPSPEC_FAILED : OPSPEC_OK;
}
