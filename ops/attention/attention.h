#pragma once

#include "operator/indices.h"
#include "operator/operator.h"

enum { IN_Q, IN_K, IN_V, IN_MASK, IN_PAST_KEY, IN_PAST_VALUE, IN_NONPAD };
enum { OUT_Y, OUT_PRESENT_KEY, OUT_PRESENT_VALUE, OUT_SCORES, OUT_LSE };

// What `qk_matmul_output_mode` picks.
enum { SCORES_PLAIN, SCORES_CAPPED, SCORES_MASKED, SCORES_NORMALISED };

// A tensor of [batch, heads, tokens, size], or if it is packed, of [batch, tokens, heads * size].
typedef struct Heads {
    int64_t batch, heads, tokens, size;
    bool is_packed;
} Heads;

// Where one head of one token starts.
static inline int64_t heads_offset(const Heads *of, int64_t sample, int64_t head, int64_t token) {
    int64_t row = of->is_packed ? (sample * of->tokens + token) * of->heads + head
                                : (sample * of->heads + head) * of->tokens + token;
    return row * of->size;
}

// The queries and keys that meet each other: a sample, or one sequence of a ragged batch.
typedef struct Sequence {
    int64_t sample; // on the batch axis of q, and of k unless that is paged
    int64_t first_query, queries;
    int64_t first_key, keys, used_keys;
    const Tensor *pages; // NULL, or a table that lists its pages from element `first_page` on
    int64_t first_page;
} Sequence;

// Where one head of one of its keys starts in k or v. The batch axis of a cache counts pages.
static inline int64_t sequence_key(const Sequence *sequence, const Heads *of, int64_t head,
                                   int64_t key) {
    if (!sequence->pages)
        return heads_offset(of, sequence->sample, head, sequence->first_key + key);
    int64_t page = index_at(sequence->pages, sequence->first_page + key / of->tokens);
    return heads_offset(of, page, head, key % of->tokens);
}

// For q, k, v and the past ones, once the shape rule has accepted their heads. An absent one has no
// tokens.
Heads attention_heads(Tensor *const *in, const Attr *attrs, int slot);

double attention_scale(const Attr *attrs, int64_t head_size);

// How many of a sample's `slots` for keys are in use.
int64_t attention_used_slots(const Tensor *lengths, int64_t sample, int64_t slots);

void attention_expose(const Problem *problem, int slot, uint64_t key);
RowKinds attention_row_kinds(const Problem *problem);
extern const FurtherRun attention_runs[];

void attention_forward(Reference *reference);
void attention_backward(Reference *reference);
double attention_scratch(const Problem *problem, int threads);
