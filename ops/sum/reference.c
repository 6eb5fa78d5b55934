#include "operator/broadcast.h"
#include "operator/map.h"
#include "ops/sum/sum.h"

static void add_integers(Reference *reference, const Broadcast *inputs, Tile tile, Dtype type) {
    int64_t x[TILE_SIZE], y[TILE_SIZE];
    broadcast_load_integers(&inputs[0], tile.first, tile.count, y);
    for (int slot = 1; slot < reference->problem->in_count; slot++) {
        broadcast_load_integers(&inputs[slot], tile.first, tile.count, x);
        for (int64_t i = 0; i < tile.count; i++)
            y[i] = wrapping_add(y[i], x[i]);
    }
    tile.integers = y;
    reference_emit_integers(reference, tile, type);
}

static void add_reals(Reference *reference, const Broadcast *inputs, Tile tile) {
    double x[TILE_SIZE];
    Sum sums[TILE_SIZE];
    memset(sums, 0, (size_t)tile.count * sizeof *sums);
    for (int slot = 0; slot < reference->problem->in_count; slot++) {
        broadcast_load(&inputs[slot], tile.first, tile.count, x);
        for (int64_t i = 0; i < tile.count; i++)
            sum_add(&sums[i], x[i]);
    }
    sums_emit(reference, 0, tile.first, tile.count, sums);
}

void sum_forward(Reference *reference) {
    int count = reference->problem->in_count;
    Broadcast *inputs = REFERENCE_SCRATCH(reference, Broadcast, count);
    for (int slot = 0; slot < count; slot++)
        inputs[slot] = broadcast_to(reference->in[slot], &reference->out[0]->shape);
    Dtype type = reference_integer_type(reference);
    int64_t total = tensor_count(reference->out[0]);
    for (int64_t first = 0; first < total; first += TILE_SIZE) {
        Tile tile = {0, first, MIN(total - first, TILE_SIZE)};
        if (reference_expired(reference, tile.count * count))
            return;
        if (type)
            add_integers(reference, inputs, tile, type);
        else
            add_reals(reference, inputs, tile);
    }
}

static void pass_back(Reference *reference, int slot) {
    const Tensor *dy = reference->dy[0];
    double values[TILE_SIZE];
    Gradient gradient = gradient_begin(reference, slot);
    for (int64_t first = 0, total = tensor_count(dy); first < total; first += TILE_SIZE) {
        Tile terms = {slot, first, MIN(total - first, TILE_SIZE), values};
        if (reference_expired(reference, terms.count))
            return;
        dtype_load(dy->dtype, dy->data, first, terms.count, values);
        gradient_add(reference, &gradient, terms);
    }
    gradient_end(reference, &gradient);
}

void sum_backward(Reference *reference) {
    for (int slot = 0; slot < reference->problem->in_count; slot++)
        if (reference->out[slot])
            pass_back(reference, slot);
}
