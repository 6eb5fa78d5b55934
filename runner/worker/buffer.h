// One dense tensor in the memory that a kernel gets: filled before the call, inspected after it.
#pragma once

#include "tensor/operand.h"
#include "wire/channel.h"
#include "worker/exports.h"
#include "worker/fence.h"

typedef struct Buffer {
    Operand operand; // its tensor has data, in row-major order, once they are at hand
    opspec_tensor view;
    struct Buffer *owner; // the buffer whose memory it uses, or NULL
    bool is_written;      // the kernel may write its elements, as this tensor or one that shares it
    Fenced memory;
    Fenced cells; // the body of `memory`; if that is packed, a copy with one element a byte
    char *mirror; // on a GPU, the copy of `memory` from its start to its end; else NULL

    // A body that is not to be written: as it is in the lane's parcel, or failing that its hash.
    const char *original;
    uint64_t hash;
} Buffer;

// What an element takes in a kernel's buffer, and what `count` of them do.
static inline int buffer_bits(Dtype dtype) {
    return exports_pack_halves ? dtype_bits(dtype) : 8 * dtype_info(dtype)->size;
}

static inline int64_t buffer_bytes(Dtype dtype, int64_t count) {
    return (count * buffer_bits(dtype) + 7) / 8;
}

// Gives the buffer memory, a parcel's or else in `mapping`, and points its view there. Fills it
// with the tensor's data, which come from `channel` if the tensor has none, or with poison if it
// is an output whose old contents do not count.
void buffer_fill(Buffer *buffer, Mapping *mapping, Channel *channel, Arena *arena);

// Points an output's tensor to what the kernel left there. Must precede any buffer_inspect().
void buffer_collect(Buffer *buffer, Arena *arena);

// Describes in `damage` anything that the kernel wrote here and should not have.
void buffer_inspect(Buffer *buffer, Arena *arena, Text *damage);

// Once the call is over, a large input's memory goes back at once. A large output's passes to the
// lane as a parcel, or else goes back as it is sent.
void buffer_discard(const Buffer *buffer);
void buffer_send(const Buffer *buffer, Channel *channel);
