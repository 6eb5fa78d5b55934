// The graphs of cuDNN's fused attention, for whole, ragged and paged batches.
#pragma once

#include "ops/backends/cudnn/graph.h"

enum { BATCH, HEADS, TOKENS, SIZE };

// As [batch, heads, tokens, size]. If it is ragged, `offsets` is as graph_ragged() takes it.
typedef struct ByHead {
    View view, offsets;
} ByHead;

typedef struct Attention {
    ByHead q, k, v, y, lse; // lse may have no view, going forward
    ByHead dy, dq, dk, dv;
    double scale, softcap;
    bool is_causal, aligns_last;
    int64_t window; // 0 for none. It needs the lengths

    // Each is optional.
    View mask, sinks;
    View q_lengths, kv_lengths; // [batch, 1, 1, 1], both or neither
    View table;                 // [batch, 1, pages, 1]; the batch axis of k and v then counts pages
} Attention;

// Refuses what no such graph takes; gives task_ok().
bool attention_require_library(Task *task);

// Gives back a view of [batch, heads, tokens, size], which must suit the library.
View attention_require_heads(Task *task, View tensor);

double attention_scale_of(const Task *task, View q);

// The gradient reads the forward pass's outputs, so that runs first, as it does in training.
void attention_run(Task *task, const Attention *attention);
