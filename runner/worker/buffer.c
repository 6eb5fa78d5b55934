#include "worker/buffer.h"

#include <xxhash.h>

#include "tensor/pack.h"
#include "wire/messages.h"

static const Element zero;

static int element_size(const Buffer *buffer) {
    return dtype_info(buffer->operand.tensor.dtype)->size;
}

// Whether the body is the row-major data and nothing else, so that it needs no packing.
static bool is_dense(const Buffer *buffer) {
    const Operand *operand = &buffer->operand;
    return layout_is_contiguous(&operand->layout, &operand->tensor.shape) &&
           operand->layout.extent == tensor_count(&operand->tensor);
}

static Shape padded_shape(const Buffer *buffer) {
    Shape padded = {.rank = buffer->operand.tensor.shape.rank};
    memcpy(padded.sizes, buffer->operand.layout.padded, sizeof padded.sizes);
    return padded;
}

static bool is_padded(const Buffer *buffer) {
    Shape padded = padded_shape(buffer);
    return !shape_equal(&padded, &buffer->operand.tensor.shape);
}

static void set_all(Buffer *buffer, Shape shape, const Element *element) {
    const Operand *operand = &buffer->operand;
    pack_constant(element, operand->tensor.dtype, &shape, &operand->layout, buffer->memory.body);
}

bool buffer_place(Buffer *buffer, Mapping *mapping) {
    const Operand *operand = &buffer->operand;
    Poison poison = operand->role == ROLE_OUTPUT ? POISON_OUTPUT : POISON_INPUT;
    if (buffer->owner)
        buffer->memory = buffer->owner->memory;
    else if (!fence_place(mapping, (size_t)(operand->layout.extent * element_size(buffer)),
                          poison_element(poison, operand->tensor.dtype), &buffer->memory))
        return false;
    buffer->view.data = buffer->memory.body + operand->layout.offset * element_size(buffer);
    return true;
}

static void pack_data(Buffer *buffer, Channel *channel, Arena *arena) {
    Tensor *tensor = &buffer->operand.tensor;
    if (!tensor->data) {
        tensor->data = arena_bulk(arena, tensor_bytes(tensor));
        channel_read(channel, tensor->data, tensor_bytes(tensor));
    }
    pack(tensor, &buffer->operand.layout, buffer->memory.body);
}

void buffer_fill(Buffer *buffer, Channel *channel, Arena *arena) {
    const Fenced *memory = &buffer->memory;
    bool has_data = operand_is_sent(&buffer->operand);
    if (buffer->owner)
        return;
    if (has_data && is_dense(buffer) && !buffer->operand.tensor.data) {
        channel_read(channel, memory->body, memory->body_size);
    } else {
        fence_poison(memory, memory->body, memory->body + memory->body_size);
        if (is_padded(buffer))
            set_all(buffer, padded_shape(buffer), &zero);
        if (has_data)
            pack_data(buffer, channel, arena);
        else if (is_padded(buffer))
            set_all(buffer, buffer->operand.tensor.shape, &memory->poison);
    }
    if (!buffer->is_written)
        buffer->hash = XXH3_64bits(memory->body, memory->body_size);
}

void buffer_collect(Buffer *buffer, Arena *arena) {
    Tensor *tensor = &buffer->operand.tensor;
    if (is_dense(buffer)) {
        tensor->data = buffer->memory.body;
        return;
    }
    tensor->data = arena_bulk(arena, tensor_bytes(tensor));
    unpack(tensor, &buffer->operand.layout, buffer->memory.body);
}

// Compares values, not bits: a kernel that computes whole blocks may leave -0 there.
static bool padding_is_zero(Buffer *buffer, Arena *arena) {
    enum { BATCH = 256 };
    set_all(buffer, buffer->operand.tensor.shape, &zero);
    Tensor whole = {.dtype = buffer->operand.tensor.dtype, .shape = padded_shape(buffer)};
    whole.data = arena_bulk(arena, tensor_bytes(&whole));
    unpack(&whole, &buffer->operand.layout, buffer->memory.body);
    double values[BATCH];
    for (int64_t first = 0, scalars = tensor_scalars(&whole); first < scalars; first += BATCH) {
        int64_t count = MIN(BATCH, scalars - first);
        dtype_load(whole.dtype, whole.data, first, count, values);
        for (int64_t i = 0; i < count; i++)
            if (values[i] != 0)
                return false;
    }
    return true;
}

static void inspect_gaps(Buffer *buffer, Arena *arena, Text *damage) {
    const Fenced *memory = &buffer->memory;
    const char *name = buffer->operand.tensor.name;
    if (is_padded(buffer) && !padding_is_zero(buffer, arena)) {
        text_format(damage, "%s: its padding is no longer zero\n", name);
        return;
    }
    set_all(buffer, padded_shape(buffer), &memory->poison);
    const char *byte = fence_find_damage(memory, memory->body, memory->body + memory->body_size);
    if (byte)
        text_format(damage, "%s: a gap in its layout was written, first at offset %lld\n", name,
                    (long long)((byte - memory->body) / element_size(buffer) -
                                buffer->operand.layout.offset));
}

static void inspect_fences(const Buffer *buffer, Text *damage) {
    const Fenced *memory = &buffer->memory;
    const char *name = buffer->operand.tensor.name, *body_end = memory->body + memory->body_size;
    const char *after = fence_find_damage(memory, body_end, memory->end);
    const char *before = fence_find_damage(memory, memory->start, memory->body);
    long long size = element_size(buffer);
    if (after)
        text_format(damage, "%s: written past its end, first at offset %lld\n", name,
                    (after - memory->body) / size - buffer->operand.layout.offset);
    if (before)
        text_format(damage, "%s: written before its start, first at offset %lld\n", name,
                    (before - memory->body - size + 1) / size - buffer->operand.layout.offset);
}

void buffer_inspect(Buffer *buffer, Arena *arena, Text *damage) {
    if (buffer->owner)
        return;
    inspect_fences(buffer, damage);
    if (buffer->is_written && !is_dense(buffer))
        inspect_gaps(buffer, arena, damage);
    if (!buffer->is_written &&
        buffer->hash != XXH3_64bits(buffer->memory.body, buffer->memory.body_size))
        text_format(damage, "%s: this input was changed\n", buffer->operand.tensor.name);
}
