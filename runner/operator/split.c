#include "operator/split.h"

#include "operator/emitter.h"

// What a part leaves behind.
typedef struct Branch {
    Sink *sink;
    int64_t longest_sum;
    bool has_expired;
} Branch;

typedef struct Split {
    const Reference *whole;
    SplitWork *work;
    const void *context;
    Branch *branches;
} Split;

static void run_branch(Part part, void *context) {
    const Split *split = context;
    Branch *branch = &split->branches[part.number];
    Arena arena = {0};
    Emitter emitter;
    emitter_open(&emitter, branch->sink, split->whole->emitter->steps);
    Reference reference = *split->whole;
    reference.arena = &arena;
    reference.emitter = &emitter;
    if (!reference_expired(&reference, WORK_BETWEEN_CLOCKS))
        split->work(&reference, part, split->context);
    emitter_flush(&reference);
    branch->longest_sum = reference.longest_sum;
    branch->has_expired = reference.has_expired;
    arena_free(&arena);
}

void reference_split(Reference *reference, int64_t count, int64_t cost, SplitWork *work,
                     const void *context) {
    Loop loop = split_loop(count, cost);
    Sink *sink = reference->emitter->sink;
    int part_count = parallel_part_count(loop);
    if (part_count <= 1 || !sink->branch) {
        work(reference, (Part){.end = count}, context);
        return;
    }
    emitter_flush(reference);
    Split split = {reference, work, context, ARENA_NEW(reference->arena, Branch, part_count)};
    for (int i = 0; i < part_count; i++)
        split.branches[i].sink = sink->branch(sink, reference->arena);
    parallel_for(loop, run_branch, &split);
    for (const Branch *branch = split.branches; branch < split.branches + part_count; branch++) {
        sink->join(sink, branch->sink);
        reference->longest_sum = MAX(reference->longest_sum, branch->longest_sum);
        reference->has_expired |= branch->has_expired;
    }
}
