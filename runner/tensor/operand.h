// A tensor in its place in a call: all that a worker needs to hand it to a kernel.
#pragma once

#include "tensor/layout.h"
#include "tensor/tensor.h"

typedef enum Role {
    ROLE_INPUT,
    ROLE_DY,
    ROLE_STEP, // the second operand of a fused step
    ROLE_OUTPUT,
} Role;

enum { NOT_SHARED = -1 };

typedef struct Operand {
    Tensor tensor; // an output has data only if the kernel is to read what it held
    Layout layout;
    Role role;
    int slot;         // its index in call->in, call->dy or call->out, or that of its step
    int shares;       // the earlier operand whose buffer it uses (same_as, inplace), or NOT_SHARED
    bool is_scratch;  // an input that the kernel may overwrite
    bool write_add;   // an output that is added to
    bool is_seeded;   // an output whose old contents count: it is added to, or a step accumulates
    bool fixed_type;  // indices and conditions, to which a kernel's `dtypes` do not apply
    bool is_unwanted; // a gradient that is not judged, and that only a built-in kernel gets
    bool is_retyped;  // an output to which the spec gives another type than the operator would
} Operand;

// Whether it holds anything before the kernel runs.
static inline bool operand_has_data(const Operand *operand) {
    return operand->role != ROLE_OUTPUT || operand->is_seeded;
}
