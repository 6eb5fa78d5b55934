// Both directions walk the queries in blocks, each against all keys of one head of one sequence. So
// memory grows with the keys, and never with queries times keys. ops/paged_attention does so too.
#pragma once

#include "operator/gradient.h"
#include "operator/product.h"
#include "operator/split.h"
#include "ops/attention/attention.h"

// A matrix product whose left factor is inexact, and may be rounded to a narrow type before use.
typedef struct Blend {
    int64_t columns, count;
    double *value, *magnitude, *squares, *error;
    // The sums of e * x and of its square, for the weights' errors e; or NULL.
    double *lean, *scatter;
} Blend;

typedef struct QueryRow {
    Estimate lse;
    double shared;     // the relative error that all its weights have in common
    int64_t seen;      // keys that are not masked
    bool is_unknown;   // correct kernels differ on all of it
    bool must_be_zero; // it sees no key, and the operator says what that gives
} QueryRow;

typedef struct Block {
    // What the operator sets, before block_plan().
    Reference *reference;
    Heads q, fresh[2], past[2]; // keys, then values
    const Sequence *sequences;
    int64_t sequence_count;
    double cache_scales[2];
    bool is_causal, aligns_last;
    int64_t window; // 0 for none
    Broadcast mask; // over [batch, heads, queries, mask_keys]; it may have no tensor
    int64_t mask_keys;
    const Tensor *sinks; // each is the score of one more key, whose value is 0
    bool defines_empty;  // a query that sees no key must give zeros, and an lse of -infinity
    bool gives_scores;
    int lse_output;
    Heads lse;

    // What block_plan() adds.
    Heads y;
    double scale, softcap;
    int64_t most_keys, most_rows;
    const int64_t *first_blocks; // the number of each sequence's first, and last their count

    const Sequence *sequence;
    int64_t kv_head, keys;
    Matrix cache[2]; // that head's keys and values, the past ones first

    // Its rows are counted through the queries of each head that shares those keys.
    int64_t first_row, rows;
    Matrix queries;
    QueryRow *about;
    // Each is [rows, keys]. A masked key has the weight -0. The slope of the cap is kept going
    // backward, if there is one.
    double *weights, *weight_errors, *slopes, *slope_errors;
    // Going forward under a coarse model, the errors that come from the scores are kept here, and
    // `weight_errors` holds only what a small weight may lose. Otherwise it is NULL.
    double *gains;
    Product products;
    double *spare_row; // for the length of one function
} Block;

typedef struct BlockRule {
    void (*begin_head)(const Block *block, void *context); // of k and v; both are optional
    void (*end_head)(const Block *block, void *context);
    void (*take)(const Block *block, void *context); // once the weights are known
    void *context;
} BlockRule;

// --- blocks.c ---

// Sets a block up for `attention`. False if there is no sample, and so nothing to walk.
bool block_open(Block *block, Reference *reference);

// Reads the attributes `scale` and `softcap`, and cuts the sequences into blocks.
void block_plan(Block *block);

// A copy of a planned block with memory of its own, which is ready to run.
Block block_begin(const Block *planned, Reference *reference);

static inline int64_t block_kv_heads(const Block *block) {
    return block->sequence_count * block->fresh[0].heads;
}

// Blocks are numbered by sequence, by head of keys, and then within that. This gives the first of
// one of the block_kv_heads(), or past them the count of all.
int64_t blocks_before(const Block *block, int64_t kv_head);
int64_t block_cost(const Block *block);
void blocks_run(Block *block, const BlockRule *rule, int64_t first, int64_t end);

// The scratch memory for sequences of up to so many queries and keys.
double blocks_scratch(const Problem *problem, Heads q, Heads v, double keys, int threads);

// The block's rows of q, or of a tensor laid out as y.
Matrix block_load(const Block *block, const Tensor *tensor, const Heads *heads, double *memory);

static inline int64_t block_head(const Block *block, int64_t row) {
    int64_t group = block->q.heads / block->fresh[0].heads;
    return block->kv_head * group + (block->first_row + row) / block->sequence->queries;
}

// Counted within its sequence.
static inline int64_t block_query(const Block *block, int64_t row) {
    return (block->first_row + row) % block->sequence->queries;
}

// Where a row starts in q, y or lse.
static inline int64_t block_offset(const Block *block, const Heads *of, int64_t row) {
    return heads_offset(of, block->sequence->sample, block_head(block, row),
                        block->sequence->first_query + block_query(block, row));
}

// The number of a row in lse, and so in the mask and the scores.
static inline int64_t block_row(const Block *block, int64_t row) {
    return block_offset(block, &block->lse, row);
}

// --- reference.c and gradient.c ---

// Each hands over all results of a planned block. `begin_head` is optional.
void blocks_forward(const Block *block, void (*begin_head)(const Block *block, void *context));
void blocks_backward(const Block *block);

// --- weights.c ---

// Fills the weights and `about`, and going forward hands over qk_matmul_output.
void block_weigh(Block *block);

// The bounds of one row of a product of two exact matrices.
void block_product_bounds(const Block *block, const Product *product, int64_t row, double *bounds);

// --- blend.c ---

Blend blend_new(Reference *reference, int64_t most_rows, int64_t columns);
void blend_clear(Blend *blend, int64_t rows);

// Adds weights * x. `errors` lies as the weights do, and says how far each may be off.
void blend_add(Reference *reference, Blend *blend, Matrix weights, const double *errors, Matrix x);

// `roundings` says how often each weight may have been rounded to the narrow type.
Estimate blend_estimate(Reference *reference, const Blend *blend, int64_t index, double roundings);

// Errors that are each within a bound, and that random factors multiply, add up to no more than so
// many times the norm of those products. One rounding alone would need 4; a bound here has several.
#define BLEND_NORMS 2.0

// What a weight may lose in the narrow type, beyond its roundoff. It may be a weight's only error,
// and so counts twice where BLEND_NORMS applies.
static inline double blend_underflow(const Model *model, double weight, double scale) {
    double lost = lesser(fabs(weight), model->underflow * scale);
    return fabs(weight) < model->smallest * scale ? (model_is_coarse(model) ? 2 : 1) * lost : 0;
}
