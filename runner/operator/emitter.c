#include "operator/emitter.h"

#include <assert.h>

#include "operator/review.h"

void emitter_open(Emitter *emitter, Sink *sink, const Fused *steps) {
    emitter->sink = sink;
    emitter->steps = steps;
    emitter->buffer.count = 0;
}

void emitter_flush(Reference *reference) {
    Emitter *emitter = reference->emitter;
    TileBuffer *buffer = &emitter->buffer;
    if (buffer->count == 0)
        return;
    assert(!buffer->review || review_is_in(buffer->review, reference->arena));
    if (buffer->kind == TILE_INTEGER)
        tile_buffer_wrap(buffer);
    steps_apply(reference, emitter->steps, buffer);

    Dtype dtype = reference->out[buffer->output]->dtype;
    if (!dtype_is_whole(dtype))
        tile_buffer_to_reals(buffer);
    Tile tile = {buffer->output,
                 buffer->first,
                 buffer->count,
                 buffer->value,
                 .accepts = buffer->accepts,
                 .context = buffer->context,
                 .review = buffer->review,
                 .allows_nan = buffer->allows_nan};
    if (buffer->kind == TILE_INTEGER) {
        tile_buffer_saturate(buffer, dtype);
        tile.integers = buffer->integers;
    } else if (buffer->kind != TILE_EXACT) {
        tile.below = buffer->below;
        tile.above = buffer->kind == TILE_INTERVAL ? buffer->above : buffer->below;
    }
    emitter->sink->take(emitter->sink, &tile);
    buffer->count = 0;
}

// The buffer, with room for the scalar number `first` of `run` at its end.
static inline TileBuffer *buffer_for(Reference *reference, const Tile *run, int64_t first,
                                     TileKind kind, Dtype type) {
    TileBuffer *buffer = &reference->emitter->buffer;
    if (buffer->count > 0 && buffer->count < TILE_SIZE && buffer->output == run->output &&
        buffer->first + buffer->count == first && buffer->kind == kind && buffer->type == type &&
        buffer->review == run->review && buffer->allows_nan == run->allows_nan)
        return buffer;
    emitter_flush(reference);
    buffer->output = run->output;
    buffer->first = first;
    buffer->kind = kind;
    buffer->type = type;
    buffer->accepts = run->accepts;
    buffer->context = run->context;
    buffer->review = run->review;
    buffer->allows_nan = run->allows_nan;
    return buffer;
}

VECTORIZED static void copy_bounds(int64_t count, const double *value, const double *bound,
                                   double flush, double *restrict to) {
    for (int64_t i = 0; i < count; i++)
        to[i] = tile_bound(value[i], bound[i], flush);
}

// A long run that no step is to change need not be copied.
static bool goes_straight(const Reference *reference, const Tile *run) {
    const Problem *problem = reference->problem;
    return run->count >= TILE_SIZE / 4 && !run->review && !problem->step_count &&
           !problem->write_add[run->output];
}

static void emit_straight(Reference *reference, const Tile *run) {
    Emitter *emitter = reference->emitter;
    TileBuffer *room = &emitter->buffer;
    double flush = reference->model.flush;
    emitter_flush(reference);
    for (int64_t done = 0; done < run->count; done += TILE_SIZE) {
        Tile tile = {run->output,       run->first + done,       MIN(run->count - done, TILE_SIZE),
                     run->value + done, .accepts = run->accepts, .context = run->context};
        if (run->below) {
            copy_bounds(tile.count, tile.value, run->below + done, flush, room->below);
            tile.below = tile.above = room->below;
        }
        if (run->below && run->above != run->below) {
            copy_bounds(tile.count, tile.value, run->above + done, flush, room->above);
            tile.above = room->above;
        }
        emitter->sink->take(emitter->sink, &tile);
    }
}

void reference_emit(Reference *reference, Tile run) {
    if (goes_straight(reference, &run)) {
        emit_straight(reference, &run);
        return;
    }
    TileKind kind = TILE_EXACT;
    if (run.below)
        kind = run.below == run.above ? TILE_SYMMETRIC : TILE_INTERVAL;
    double flush = reference->model.flush;
    for (int64_t done = 0, count; done < run.count; done += count) {
        TileBuffer *buffer = buffer_for(reference, &run, run.first + done, kind, 0);
        count = MIN(run.count - done, TILE_SIZE - buffer->count);
        const double *value = run.value + done;
        memcpy(buffer->value + buffer->count, value, (size_t)count * sizeof *value);
        if (kind != TILE_EXACT)
            copy_bounds(count, value, run.below + done, flush, buffer->below + buffer->count);
        if (kind == TILE_INTERVAL)
            copy_bounds(count, value, run.above + done, flush, buffer->above + buffer->count);
        buffer->count += count;
    }
}

void reference_put(Reference *reference, int output, int64_t scalar, Estimate estimate) {
    TileBuffer *buffer = buffer_for(reference, &(Tile){output}, scalar, TILE_INTERVAL, 0);
    buffer->value[buffer->count] = estimate.value;
    buffer->below[buffer->count] =
        tile_bound(estimate.value, estimate.below, reference->model.flush);
    buffer->above[buffer->count] =
        tile_bound(estimate.value, estimate.above, reference->model.flush);
    buffer->count++;
}

void reference_put_zero_or_nan(Reference *reference, int output, int64_t scalar) {
    Dtype dtype = reference->out[output]->dtype;
    if (dtype_is_whole(dtype) || dtype_lacks(dtype, NAN))
        reference_put(reference, output, scalar, within(0, UNKNOWN));
    else
        reference_emit(reference, (Tile){output, scalar, 1, &(double){0}, .allows_nan = true});
}

void reference_emit_integers(Reference *reference, Tile run, Dtype type) {
    for (int64_t done = 0, count; done < run.count; done += count) {
        TileBuffer *buffer = buffer_for(reference, &run, run.first + done, TILE_INTEGER, type);
        count = MIN(run.count - done, TILE_SIZE - buffer->count);
        memcpy(buffer->integers + buffer->count, run.integers + done,
               (size_t)count * sizeof(int64_t));
        buffer->count += count;
    }
}

void reference_emit_zeros(Reference *reference, int output) {
    static const double zeros[TILE_SIZE];
    int64_t total = tensor_scalars(reference->out[output]);
    for (int64_t first = 0; first < total; first += TILE_SIZE)
        reference_emit(reference, (Tile){output, first, MIN(total - first, TILE_SIZE), zeros});
}
