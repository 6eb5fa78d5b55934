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

    // For the reply, from a kernel that an interpreter runs.
    Reason verdict;
    const char *trace;
} Binding;

static inline Binding *binding_of(opspec_call *call) {
    return (Binding *)((char *)call - offsetof(Binding, call));
}

// Describes the tensors, which have no memory yet.
void bind_request(const Request *request, Arena *arena, Binding *binding);

// Takes over the layouts that `prepare` chose. Gives the tensor with an impossible one, or NULL.
const char *binding_adopt_layouts(Binding *binding);
