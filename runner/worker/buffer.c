#include "worker/buffer.h"

#include <unistd.h>

#include "tensor/pack.h"
#include "tensor/pieces.h"
#include "wire/messages.h"
#include "wire/payload.h"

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
    pack_constant(element, operand->tensor.dtype, &shape, &operand->layout, buffer->cells.body);
}

static bool is_halved(const Buffer *buffer) {
    return buffer_bits(buffer->operand.tensor.dtype) == 4;
}

// Halves of a byte before the body's first element, so that `data` can point to a whole byte.
static int64_t lead(const Buffer *buffer) {
    return is_halved(buffer) ? buffer->operand.layout.offset % 2 : 0;
}

static void pack_halves(Buffer *buffer) {
    uint8_t *bytes = (uint8_t *)buffer->memory.body;
    fence_poison_body(&buffer->memory);
    for (size_t i = 0, half = (size_t)lead(buffer); i < buffer->cells.body_size; i++, half++) {
        int shift = half % 2 ? 4 : 0;
        bytes[half / 2] =
            (uint8_t)((bytes[half / 2] & 0xf0 >> shift) | buffer->cells.body[i] << shift);
    }
}

static void unpack_halves(Buffer *buffer) {
    const uint8_t *bytes = (const uint8_t *)buffer->memory.body;
    for (size_t i = 0, half = (size_t)lead(buffer); i < buffer->cells.body_size; i++, half++)
        buffer->cells.body[i] = (char)(bytes[half / 2] >> (half % 2 ? 4 : 0) & 15);
}

static Element poison_of(const Buffer *buffer) {
    const Operand *operand = &buffer->operand;
    if (buffer->poison != POISON_NAN)
        return poison_extreme(buffer->poison, operand->tensor.dtype);
    return poison_element(operand->role == ROLE_OUTPUT ? POISON_OUTPUT : POISON_INPUT,
                          operand->tensor.dtype);
}

// Whether the kernel sees the very bytes that the lane does.
static bool is_verbatim(const Buffer *buffer) {
    return is_dense(buffer) && !is_halved(buffer);
}

static void place_in_memfile(Buffer *buffer, char *data) {
    buffer->memory = buffer->cells =
        fence_around(data, tensor_bytes(&buffer->operand.tensor), poison_of(buffer));
}

static void place_in_mapping(Buffer *buffer, Mapping *mapping, Arena *arena) {
    int64_t extent = buffer->operand.layout.extent;
    size_t size = (size_t)buffer_bytes(buffer->operand.tensor.dtype, lead(buffer) + extent);
    Element poison = poison_of(buffer), laid = poison;
    if (is_halved(buffer))
        memset(laid.bytes, poison.bytes[0] * 0x11, sizeof laid.bytes);
    bool is_tight = buffer->ends_at_guard && operand_is_unaligned(&buffer->operand);
    size_t alignment = is_tight ? (size_t)element_size(buffer) : BUFFER_ALIGNMENT;
    if (!fence_place(mapping, size, alignment, laid, &buffer->memory))
        out_of_memory();
    buffer->cells = buffer->memory;
    if (is_halved(buffer))
        buffer->cells = (Fenced){.body = arena_bulk(arena, (size_t)extent),
                                 .body_size = (size_t)extent,
                                 .poison = poison};
}

static void place_in_pieces(Buffer *buffer, const Pieces *pieces, Mapping *mapping, Arena *arena) {
    size_t size = (size_t)element_size(buffer);
    Fenced *memory = &buffer->memory;
    memory->pieces = ARENA_NEW(arena, Fence, pieces->count);
    if (!fence_place_bare(mapping, (size_t)buffer->operand.layout.extent * size, poison_of(buffer),
                          memory))
        out_of_memory();
    for (int64_t i = 0; i < pieces->count; i++) {
        size_t first = (size_t)piece_offset(pieces, i) * size;
        if (!fence_add_piece(memory, first - MIN(first, PIECE_MARGIN),
                             first + (size_t)pieces->span * size + PIECE_MARGIN))
            out_of_memory();
    }
    buffer->cells = *memory;
}

static void place(Buffer *buffer, Mapping *mapping, Arena *arena) {
    Pieces pieces = operand_pieces(&buffer->operand);
    char *memfile = buffer->is_written && is_verbatim(buffer)
                        ? memfile_new(arena, tensor_bytes(&buffer->operand.tensor))
                        : NULL;
    if (memfile)
        place_in_memfile(buffer, memfile);
    else if (pieces.count)
        place_in_pieces(buffer, &pieces, mapping, arena);
    else
        place_in_mapping(buffer, mapping, arena);
}

static void pack_data(Buffer *buffer, Channel *channel, Arena *arena) {
    Tensor *tensor = &buffer->operand.tensor;
    if (!tensor->data) {
        tensor->data = arena_bulk(arena, tensor_bytes(tensor));
        channel_read(channel, tensor->data, tensor_bytes(tensor));
    }
    pack(tensor, &buffer->operand.layout, buffer->cells.body);
}

static void fill_body(Buffer *buffer, Channel *channel, Arena *arena) {
    Fenced *cells = &buffer->cells;
    bool has_data = operand_is_sent(&buffer->operand);
    if (has_data && is_dense(buffer) && !buffer->operand.tensor.data) {
        fence_touch_body(cells);
        channel_read(channel, cells->body, cells->body_size);
    } else {
        fence_poison_body(cells);
        if (is_padded(buffer))
            set_all(buffer, padded_shape(buffer), &zero);
        if (has_data)
            pack_data(buffer, channel, arena);
        else if (is_padded(buffer))
            set_all(buffer, buffer->operand.tensor.shape, &cells->poison);
    }
    if (is_halved(buffer))
        pack_halves(buffer);
    if (!buffer->is_written)
        buffer->hash = fence_hash_body(&buffer->memory);
}

// If the data come as a memory file, the tensor gets them. True if that also serves as the body.
static bool accept_memfile(Buffer *buffer, Channel *channel, Arena *arena) {
    Tensor *tensor = &buffer->operand.tensor;
    size_t size = tensor_bytes(tensor);
    int file =
        operand_is_sent(&buffer->operand) && !tensor->data ? payload_accept(channel, size) : -1;
    if (file < 0)
        return false;
    tensor->data = memfile_map(arena, file, size);
    if (!buffer->is_written && is_verbatim(buffer)) {
        buffer->original = tensor->data;
        place_in_memfile(buffer, memfile_map(arena, file, size));
    }
    close(file);
    return buffer->original != NULL;
}

void buffer_fill(Buffer *buffer, Mapping *mapping, Channel *channel, Arena *arena) {
    if (buffer->owner) {
        buffer->memory = buffer->owner->memory;
        buffer->cells = buffer->owner->cells;
    } else if (!accept_memfile(buffer, channel, arena)) {
        place(buffer, mapping, arena);
        fill_body(buffer, channel, arena);
    }
    const Operand *operand = &buffer->operand;
    buffer->view.data =
        buffer->memory.body + buffer_bytes(operand->tensor.dtype, operand->layout.offset);
}

void buffer_refill(Buffer *buffer, void *data) {
    buffer->operand.tensor.data = data;
    fill_body(buffer, NULL, NULL);
}

void buffer_collect(Buffer *buffer, Arena *arena) {
    Tensor *tensor = &buffer->operand.tensor;
    if (is_halved(buffer))
        unpack_halves(buffer);
    if (is_dense(buffer)) {
        tensor->data = buffer->cells.body;
        return;
    }
    tensor->data = memfile_or_bulk(arena, tensor_bytes(tensor));
    unpack(tensor, &buffer->operand.layout, buffer->cells.body);
}

// Compares values, not bits: a kernel that computes whole blocks may leave -0 there.
static bool padding_is_zero(Buffer *buffer, Arena *arena) {
    enum { BATCH = 256 };
    set_all(buffer, buffer->operand.tensor.shape, &zero);
    Tensor whole = {.dtype = buffer->operand.tensor.dtype, .shape = padded_shape(buffer)};
    whole.data = arena_bulk(arena, tensor_bytes(&whole));
    unpack(&whole, &buffer->operand.layout, buffer->cells.body);
    double values[BATCH], of_zero_bits; // 0, in every type that has it
    dtype_load(whole.dtype, zero.bytes, 0, 1, &of_zero_bits);
    for (int64_t first = 0, scalars = tensor_scalars(&whole); first < scalars; first += BATCH) {
        int64_t count = MIN(BATCH, scalars - first);
        dtype_load(whole.dtype, whole.data, first, count, values);
        for (int64_t i = 0; i < count; i++)
            if (values[i] != of_zero_bits)
                return false;
    }
    return true;
}

static void inspect_gaps(Buffer *buffer, Arena *arena, Text *damage) {
    const Fenced *cells = &buffer->cells;
    const char *name = buffer->operand.tensor.name;
    if (is_padded(buffer) && !padding_is_zero(buffer, arena)) {
        text_format(damage, "%s: its padding is no longer zero\n", name);
        return;
    }
    set_all(buffer, padded_shape(buffer), &cells->poison);
    const char *byte = NULL;
    for (int64_t i = 0; !byte && i < fence_piece_count(cells); i++)
        byte = fence_find_damage(cells, fence_piece(cells, i).start, fence_piece(cells, i).size);
    if (byte)
        text_format(damage, "%s: a gap in its layout was written, first at offset %lld\n", name,
                    (long long)((byte - cells->body) / element_size(buffer) -
                                buffer->operand.layout.offset));
}

// `byte` counts from the start of the body.
static void describe_stray(const Buffer *buffer, long long byte, const char *access,
                           char words[STRAY_SIZE]) {
    long long bits = buffer_bits(buffer->operand.tensor.dtype);
    long long element = (byte < 0 ? 8 * byte - bits + 1 : 8 * byte) / bits;
    snprintf(words, STRAY_SIZE, "%.128s: %s %s, first at offset %lld", buffer->operand.tensor.name,
             access,
             byte < 0                                     ? "before its start"
             : byte < (long long)buffer->memory.body_size ? "in a gap of its layout"
                                                          : "past its end",
             element - lead(buffer) - buffer->operand.layout.offset);
}

static bool inspect_fence(const Buffer *buffer, bool is_before, char words[STRAY_SIZE]) {
    const Fenced *memory = &buffer->memory;
    Fence fence = is_before ? memory->before : memory->after;
    const char *byte = fence_find_damage(memory, fence.start, fence.size);
    long long first = is_before ? -(long long)fence.size : (long long)memory->body_size;
    if (byte)
        describe_stray(buffer, first + (byte - fence.start), "written", words);
    return byte != NULL;
}

static long long bytes_from_body(const Buffer *buffer, const void *address) {
    const char *body = buffer->mirror ? buffer->mirror : buffer->memory.body;
    return (long long)((uintptr_t)address - (uintptr_t)body);
}

size_t buffer_guard_depth(const Buffer *buffer, const void *address) {
    const Fenced *memory = &buffer->memory;
    size_t byte = (size_t)bytes_from_body(buffer, address);
    if (memory->pieces && byte < memory->body_size && !buffer->owner)
        return 1;
    // On the wrong side, each of these wraps around.
    size_t depth =
        MIN(-byte - memory->before.size - 1, byte - memory->body_size - memory->after.size);
    return depth < memory->guard && !buffer->owner ? depth + 1 : SIZE_MAX;
}

void buffer_describe_fault(const Buffer *buffer, const void *address, const char *access,
                           char words[STRAY_SIZE]) {
    long long byte = bytes_from_body(buffer, address);
    // A loop that ran into the guard has crossed the fence first.
    if (!inspect_fence(buffer, byte < 0, words))
        describe_stray(buffer, byte, access, words);
}

static bool is_unchanged(const Buffer *buffer) {
    return buffer->original ? fence_body_equals(&buffer->memory, buffer->original)
                            : buffer->hash == fence_hash_body(&buffer->memory);
}

void buffer_inspect(Buffer *buffer, Arena *arena, Text *damage) {
    if (buffer->owner)
        return;
    char words[STRAY_SIZE];
    for (int is_before = false; is_before <= true; is_before++)
        if (inspect_fence(buffer, is_before, words))
            text_format(damage, "%s\n", words);
    if (buffer->is_written && !is_dense(buffer))
        inspect_gaps(buffer, arena, damage);
    if (!buffer->is_written && !is_unchanged(buffer))
        text_format(damage, "%s: this input was changed\n", buffer->operand.tensor.name);
}

void buffer_discard(const Buffer *buffer) {
    if (!buffer->owner && !buffer->is_written && buffer->memory.body_size > LARGEST_KEPT)
        memory_give_back(buffer->memory.body, buffer->memory.body_size);
}

void buffer_send(const Buffer *buffer, Channel *channel) {
    const char *data = buffer->operand.tensor.data;
    size_t size = tensor_bytes(&buffer->operand.tensor), slice = LARGEST_KEPT / 4;
    memfile_seal(data, size);
    if (payload_offer(channel, data, size))
        return;
    for (size_t sent = 0; sent < size; sent += slice) {
        channel_write(channel, data + sent, MIN(size - sent, slice));
        size_t from = sent ? sent - slice / 2 : 0; // pages straddle the slices
        if (size > LARGEST_KEPT && !buffer->owner)
            memory_give_back(data + from, MIN(size, sent + slice) - from);
    }
}
