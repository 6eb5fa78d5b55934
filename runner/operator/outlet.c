#include "operator/outlet.h"

#include <assert.h>

#include "operator/review.h"

void outlet_open(Outlet *outlet, Sink *sink, const Fused *steps) {
    outlet->sink = sink;
    outlet->steps = steps;
    outlet->draft.count = 0;
}

void outlet_flush(Reference *reference) {
    Outlet *outlet = reference->outlet;
    Draft *draft = &outlet->draft;
    if (draft->count == 0)
        return;
    assert(!draft->review || review_is_in(draft->review, reference->arena));
    if (draft->kind == DRAFT_INTEGER)
        draft_wrap(draft);
    steps_apply(reference, outlet->steps, draft);

    Dtype dtype = reference->out[draft->output]->dtype;
    if (!dtype_is_whole(dtype))
        draft_to_reals(draft);
    Tile tile = {draft->output,
                 draft->first,
                 draft->count,
                 draft->value,
                 .accepts = draft->accepts,
                 .context = draft->context,
                 .review = draft->review,
                 .allows_nan = draft->allows_nan};
    if (draft->kind == DRAFT_INTEGER) {
        draft_saturate(draft, dtype);
        tile.integers = draft->integers;
    } else if (draft->kind != DRAFT_EXACT) {
        tile.below = draft->below;
        tile.above = draft->kind == DRAFT_INTERVAL ? draft->above : draft->below;
    }
    outlet->sink->take(outlet->sink, &tile);
    draft->count = 0;
}

// The draft, with room for the scalar number `first` of `run` at its end.
static inline Draft *draft_for(Reference *reference, const Tile *run, int64_t first, DraftKind kind,
                               Dtype type) {
    Draft *draft = &reference->outlet->draft;
    if (draft->count > 0 && draft->count < TILE_SIZE && draft->output == run->output &&
        draft->first + draft->count == first && draft->kind == kind && draft->type == type &&
        draft->review == run->review && draft->allows_nan == run->allows_nan)
        return draft;
    outlet_flush(reference);
    draft->output = run->output;
    draft->first = first;
    draft->kind = kind;
    draft->type = type;
    draft->accepts = run->accepts;
    draft->context = run->context;
    draft->review = run->review;
    draft->allows_nan = run->allows_nan;
    return draft;
}

VECTORIZED static void copy_bounds(int64_t count, const double *value, const double *bound,
                                   double flush, double *restrict to) {
    for (int64_t i = 0; i < count; i++)
        to[i] = draft_bound(value[i], bound[i], flush);
}

// A long run that no step is to change need not be copied.
static bool goes_straight(const Reference *reference, const Tile *run) {
    const Problem *problem = reference->problem;
    return run->count >= TILE_SIZE / 4 && !run->review && !problem->step_count &&
           !problem->write_add[run->output];
}

static void emit_straight(Reference *reference, const Tile *run) {
    Outlet *outlet = reference->outlet;
    Draft *room = &outlet->draft;
    double flush = reference->model.flush;
    outlet_flush(reference);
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
        outlet->sink->take(outlet->sink, &tile);
    }
}

void reference_emit(Reference *reference, Tile run) {
    if (goes_straight(reference, &run)) {
        emit_straight(reference, &run);
        return;
    }
    DraftKind kind = DRAFT_EXACT;
    if (run.below)
        kind = run.below == run.above ? DRAFT_SYMMETRIC : DRAFT_INTERVAL;
    double flush = reference->model.flush;
    for (int64_t done = 0, count; done < run.count; done += count) {
        Draft *draft = draft_for(reference, &run, run.first + done, kind, 0);
        count = MIN(run.count - done, TILE_SIZE - draft->count);
        const double *value = run.value + done;
        memcpy(draft->value + draft->count, value, (size_t)count * sizeof *value);
        if (kind != DRAFT_EXACT)
            copy_bounds(count, value, run.below + done, flush, draft->below + draft->count);
        if (kind == DRAFT_INTERVAL)
            copy_bounds(count, value, run.above + done, flush, draft->above + draft->count);
        draft->count += count;
    }
}

void reference_put(Reference *reference, int output, int64_t scalar, Estimate estimate) {
    Draft *draft = draft_for(reference, &(Tile){output}, scalar, DRAFT_INTERVAL, 0);
    draft->value[draft->count] = estimate.value;
    draft->below[draft->count] =
        draft_bound(estimate.value, estimate.below, reference->model.flush);
    draft->above[draft->count] =
        draft_bound(estimate.value, estimate.above, reference->model.flush);
    draft->count++;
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
        Draft *draft = draft_for(reference, &run, run.first + done, DRAFT_INTEGER, type);
        count = MIN(run.count - done, TILE_SIZE - draft->count);
        memcpy(draft->integers + draft->count, run.integers + done,
               (size_t)count * sizeof(int64_t));
        draft->count += count;
    }
}

void reference_emit_zeros(Reference *reference, int output) {
    static const double zeros[TILE_SIZE];
    int64_t total = tensor_scalars(reference->out[output]);
    for (int64_t first = 0; first < total; first += TILE_SIZE)
        reference_emit(reference, (Tile){output, first, MIN(total - first, TILE_SIZE), zeros});
}
