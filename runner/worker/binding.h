// A request as a kernel sees it: the call, and the buffers behind its tensors.
#pragma once

#include "wire/messages.h"
#include "worker/buffer.h"

typedef struct Binding {
    opspec_call call;
    const Request *request;
    Buffer **buffers; // in the order of the operands, a sparse one as its three vectors
    int buffer_count;
    bool is_device_lost;

    // As in Reply.
    Reason verdict;
    const char *trace;
    bool is_deliberate;
    Tensor *results;
    int result_count;
} Binding;

static inline Binding *binding_of(opspec_call *call) {
    return (Binding *)((char *)call - offsetof(Binding, call));
}

// The call, for opspec_failed(), after trouble that is not the kernel's own refusal of the case
// and so cannot be the error that a spec expects.
static inline opspec_call *binding_mishap(Binding *binding) {
    binding->verdict = REASON_UNEXPECTED_ERROR;
    return &binding->call;
}

// Describes the tensors, which have no memory yet.
void bind_request(const Request *request, Arena *arena, Binding *binding);

// Takes over the layouts that `prepare` chose. Gives the tensor with an impossible one, or NULL.
const char *binding_adopt_layouts(Binding *binding);
