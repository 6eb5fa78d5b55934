#include "operator/output_sink.h"

static void store_tile(Sink *sink, const Tile *tile) {
    OutputSink *store = (OutputSink *)sink;
    Tensor *output = &store->outputs[tile->output];
    if (!output->data)
        return;
    store->has_choice |= tile->accepts || tile->review;
    tile_store(tile, tile->value, output);
}

static Sink *branch_store(const Sink *sink, Arena *arena) {
    return arena_copy(arena, sink, sizeof(OutputSink));
}

static void join_store(Sink *sink, const Sink *branch) {
    ((OutputSink *)sink)->has_choice |= ((const OutputSink *)branch)->has_choice;
}

OutputSink output_sink(Tensor *outputs) {
    return (OutputSink){{store_tile, branch_store, join_store}, outputs};
}
