// The kernels here are right until `--set fault=NAME` switches one fault on. Each fault has a case
// of the same name in the spec beside its source, tagged with the reason that must catch it.
#pragma once

#include <stdbool.h>

#include <opspec/kernel.h>

static inline bool fault(const opspec_call *call, const char *name) {
    const opspec_attr *option = opspec_find(call->options, "fault");
    return option && option->text && strcmp(option->text, name) == 0;
}
