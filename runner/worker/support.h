#pragma once

#include "wire/messages.h"

// Whether a kernel has declared all that a request needs. If not, `why` says what it lacks.
bool kernel_supports(const opspec_kernel *kernel, const Request *request, Text *why);
