// Attention over a batch of sequences that differ in length. varlen_attention has their keys one
// after another, and paged_attention in the pages of a cache. The arithmetic is ops/attention's.
//
//   op.c         the declarations and shape rules
//   batch.c      reads the index tensors, and refuses those that are invalid
//   indices.c    their default data
//   expose.c     the default data of the floats, and the further runs
//   reference.c  sets attention's blocks up
#pragma once

#include "ops/attention/attention.h"

// What follows q, k and v in each.
enum { PAGED_TABLE = 3, PAGED_LENGTHS, PAGED_Q_OFFSETS, PAGED_SINKS, PAGED_K_SCALE, PAGED_V_SCALE };
enum { VARLEN_Q_OFFSETS = 3, VARLEN_KV_OFFSETS };
enum { BATCH_OUT_LSE = 1 };

// The inputs of either operator. What it does not have is NULL.
typedef struct Batch {
    int64_t count;     // of sequences
    Heads q, cache[2]; // keys, then values
    Tensor *q_offsets, *kv_offsets, *table, *lengths, *sinks, *scales[2];
    int64_t table_width;
    bool is_causal;
    int64_t window; // 0 for none
} Batch;

// --- batch.c ---

Batch batch_of(const Problem *problem);

// Only for data that batch_refuse() accepts.
Sequence batch_sequence(const Batch *batch, int64_t number);

// What multiplies the keys (0) or the values (1).
double batch_cache_scale(const Batch *batch, int side);

// How many of the cache's pages so many keys take.
static inline int64_t batch_pages_for(const Batch *batch, int64_t keys) {
    return keys > 0 ? (keys - 1) / batch->cache[0].tokens + 1 : 0;
}

const char *batch_refuse(const Problem *problem, Arena *arena);

// --- indices.c ---

// Default lengths take turns at so many kinds.
enum { LENGTH_KINDS = 4 };

// Whether no sequence is to have more queries than keys, or else what one is to have none of.
typedef enum Split { SPLIT_FITTING, SPLIT_NO_KEYS, SPLIT_NO_QUERIES } Split;

void batch_draw_q_offsets(const Batch *batch, uint64_t key, Split split);
void batch_draw_kv_offsets(const Batch *batch, uint64_t key, Split split);

// With `has_empty`, the first sequence that has one query gets no key.
void batch_draw_lengths(const Batch *batch, uint64_t key, int64_t first_kind, bool has_empty);
void batch_draw_table(const Batch *batch, uint64_t key);

// --- expose.c ---

void batch_expose(const Problem *problem, int slot, uint64_t key);
RowKinds batch_row_kinds(const Problem *problem);
extern const FurtherRun paged_runs[], varlen_runs[];

// --- reference.c ---

void batch_reference(Reference *reference);
double batch_scratch(const Problem *problem, int threads);
