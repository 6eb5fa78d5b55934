#include "operator/tile_buffer.h"

void tile_buffer_wrap(TileBuffer *buffer) {
    int64_t stored[TILE_SIZE];
    dtype_store_integers(buffer->type, stored, 0, buffer->count, buffer->integers);
    dtype_load_integers(buffer->type, stored, 0, buffer->count, buffer->integers);
}

static void set_values(TileBuffer *buffer) {
    for (int64_t i = 0; i < buffer->count; i++)
        buffer->value[i] = buffer->type == OPSPEC_U64 ? (double)(uint64_t)buffer->integers[i]
                                                      : (double)buffer->integers[i];
}

static int64_t saturate(int64_t n, bool is_unsigned, const DtypeInfo *to) {
    if (to->dtype == OPSPEC_BOOL)
        return n != 0;
    if (to->dtype == OPSPEC_U64)
        return is_unsigned ? n : MAX(n, 0);
    int64_t highest = to->dtype == OPSPEC_I64 ? INT64_MAX : (int64_t)to->highest;
    if (n > highest || (is_unsigned && n < 0))
        return highest;
    return MAX(n, (int64_t)to->lowest);
}

void tile_buffer_saturate(TileBuffer *buffer, Dtype dtype) {
    if (buffer->type != dtype)
        for (int64_t i = 0; i < buffer->count; i++)
            buffer->integers[i] =
                saturate(buffer->integers[i], buffer->type == OPSPEC_U64, dtype_info(dtype));
    buffer->type = dtype;
    set_values(buffer);
}

void tile_buffer_to_reals(TileBuffer *buffer) {
    if (buffer->kind == TILE_INTEGER) {
        set_values(buffer);
        buffer->kind = TILE_EXACT;
    }
}

void tile_buffer_to_interval(TileBuffer *buffer) {
    size_t size = (size_t)buffer->count * sizeof(double);
    tile_buffer_to_reals(buffer);
    if (buffer->kind == TILE_EXACT)
        memset(buffer->below, 0, size);
    if (buffer->kind != TILE_INTERVAL)
        memcpy(buffer->above, buffer->below, size);
    buffer->kind = TILE_INTERVAL;
}
