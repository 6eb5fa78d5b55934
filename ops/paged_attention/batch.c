#include <inttypes.h>

#include "ops/paged_attention/paged_attention.h"

// Of [tokens, heads, size], or of [pages, tokens, heads, size].
static Heads heads_of(const Tensor *tensor) {
    const int64_t *sizes = tensor->shape.sizes + tensor->shape.rank - 3;
    return (Heads){tensor->shape.rank == 4 ? sizes[-1] : 1, sizes[1], sizes[0], sizes[2], true};
}

Batch batch_of(const Problem *problem) {
    Tensor *const *in = problem->in;
    const Attr *window = opspec_find(problem->attrs, "window");
    Batch batch = {.q = heads_of(in[IN_Q]),
                   .cache = {heads_of(in[IN_K]), heads_of(in[IN_V])},
                   .window = window ? window->ints[0] : 0};
    if (in[IN_K]->shape.rank == 3) {
        batch.q_offsets = in[VARLEN_Q_OFFSETS];
        batch.kv_offsets = in[VARLEN_KV_OFFSETS];
        batch.count = tensor_count(batch.q_offsets) - 1;
        batch.is_causal = attrs_int(problem->attrs, "is_causal");
        return batch;
    }
    batch.q_offsets = in[PAGED_Q_OFFSETS];
    batch.table = in[PAGED_TABLE];
    batch.lengths = in[PAGED_LENGTHS];
    batch.sinks = in[PAGED_SINKS];
    batch.scales[0] = in[PAGED_K_SCALE];
    batch.scales[1] = in[PAGED_V_SCALE];
    batch.count = batch.table->shape.sizes[0];
    batch.table_width = batch.table->shape.sizes[1];
    batch.is_causal = true;
    return batch;
}

Sequence batch_sequence(const Batch *batch, int64_t number) {
    Sequence sequence = {.first_query = number, .queries = 1};
    if (batch->q_offsets) {
        sequence.first_query = index_at(batch->q_offsets, number);
        sequence.queries = index_at(batch->q_offsets, number + 1) - sequence.first_query;
    }
    if (batch->table) {
        sequence.keys = index_at(batch->lengths, number);
        sequence.pages = batch->table;
        sequence.first_page = number * batch->table_width;
    } else {
        sequence.first_key = index_at(batch->kv_offsets, number);
        sequence.keys = index_at(batch->kv_offsets, number + 1) - sequence.first_key;
    }
    sequence.used_keys = sequence.keys;
    return sequence;
}

double batch_cache_scale(const Batch *batch, int side) {
    return batch->scales[side] ? tensor_get(batch->scales[side], 0) : 1;
}

static const char *refuse_length(const Batch *batch, int64_t number, Arena *arena) {
    Sequence sequence = batch_sequence(batch, number);
    const char *why = NULL;
    if (sequence.keys < 0)
        why = "which is negative";
    else if (batch_pages_for(batch, sequence.keys) > batch->table_width)
        why = arena_format(arena,
                           "but a row of page_table has room for %" PRId64 " pages of %" PRId64,
                           batch->table_width, batch->cache[0].tokens);
    // One query without keys is how a batch is padded.
    else if (sequence.queries > MAX(sequence.keys, 1))
        why = arena_format(arena,
                           "but q_offsets gives that sequence %" PRId64
                           " queries, and its length includes them",
                           sequence.queries);
    return why ? arena_format(arena, "kv_lengths[%" PRId64 "] is %" PRId64 ", %s", number,
                              sequence.keys, why)
               : NULL;
}

static const char *refuse_pages(const Batch *batch, int64_t number, Arena *arena) {
    Sequence sequence = batch_sequence(batch, number);
    for (int64_t i = 0; i < batch_pages_for(batch, sequence.keys); i++) {
        int64_t page = index_at(batch->table, sequence.first_page + i);
        if (page < 0 || page >= batch->cache[0].batch)
            return arena_format(arena,
                                "page_table[%" PRId64 ", %" PRId64 "] is %" PRId64
                                ", which is out of range for the %" PRId64
                                " pages of k_cache, and a length of %" PRId64 " reaches it",
                                number, i, page, batch->cache[0].batch, sequence.keys);
    }
    return NULL;
}

const char *batch_refuse(const Problem *problem, Arena *arena) {
    Batch batch = batch_of(problem);
    const char *why = offsets_fault(batch.q_offsets, problem->in[IN_Q], 0, arena);
    if (!why)
        why = offsets_fault(batch.kv_offsets, problem->in[IN_K], 0, arena);
    for (int64_t i = 0; batch.table && !why && i < batch.count; i++) {
        why = refuse_length(&batch, i, arena);
        if (!why)
            why = refuse_pages(&batch, i, arena);
    }
    return why;
}
