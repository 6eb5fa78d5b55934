#include "lane/local.h"

#include "base/clock.h"
#include "lane/inputs.h"
#include "operator/tile.h"

typedef struct Store {
    Sink sink;
    Tensor *outputs;
    bool has_choice;
} Store;

static void store_tile(Sink *sink, const Tile *tile) {
    Store *store = (Store *)sink;
    Tensor *output = &store->outputs[tile->output];
    store->has_choice |= tile->accepts || tile->review;
    if (tile->integers && !dtype_info(output->dtype)->precision)
        dtype_store_integers(output->dtype, output->data, tile->first, tile->count, tile->integers);
    else
        dtype_store(output->dtype, output->data, tile->first, tile->count, tile->value);
}

static Sink *branch_store(const Sink *sink, Arena *arena) {
    return arena_copy(arena, sink, sizeof(Store));
}

static void join_store(Sink *sink, const Sink *branch) {
    ((Store *)sink)->has_choice |= ((const Store *)branch)->has_choice;
}

Exchange local_call(const Case *test_case, const Precision *precision, double timeout,
                    Arena *arena) {
    Exchange exchange = {.was_fresh = true};
    const char *invalid = case_fault(test_case, arena);
    if (invalid) {
        exchange.reply = (Reply){OPSPEC_INVALID_ARGUMENT, invalid};
        return exchange;
    }
    const Problem *problem = &test_case->problem;
    Store store = {{store_tile, branch_store, join_store},
                   ARENA_NEW(arena, Tensor, problem->out_count)};
    for (int i = 0; i < problem->out_count; i++) {
        if (!problem->out[i])
            continue;
        store.outputs[i] = *problem->out[i];
        store.outputs[i].data = arena_alloc(arena, tensor_bytes(problem->out[i]), 1);
    }
    double start = clock_now();
    Arena scratch = {0};
    bool is_in_time = reference_run(problem, precision, start + timeout, &scratch, &store.sink);
    arena_free(&scratch);
    if (is_in_time) {
        exchange.outputs = store.outputs;
        exchange.has_choice = store.has_choice;
        exchange.reply.seconds = clock_now() - start;
    } else {
        exchange.ending = ENDING_TIMED_OUT;
        exchange.reply.message = arena_format(arena, "gave no answer within %g s", timeout);
    }
    return exchange;
}
