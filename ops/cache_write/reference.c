#include <inttypes.h>

#include "operator/indices.h"
#include "operator/move.h"
#include "ops/cache_write/cache_write.h"

// For each slot, the token that goes there plus 1, or 0. NULL, with the reason, for invalid slots.
static const int64_t *find_writers(const Problem *problem, Arena *arena, const char **why) {
    const Tensor *slots = problem->in[SLOTS];
    int64_t room = cache_slot_count(problem), *writers = ARENA_NEW(arena, int64_t, room);
    for (int64_t i = 0; i < tensor_count(slots); i++) {
        int64_t slot = index_at(slots, i);
        if (slot == SKIPPED)
            continue;
        if (slot < 0 || slot >= room) {
            *why = arena_format(arena,
                                "slots[%" PRId64 "] is %" PRId64
                                ", which is neither -1 nor one of the %" PRId64 " slots of cache",
                                i, slot, room);
            return NULL;
        }
        if (writers[slot]) {
            *why = arena_format(arena,
                                "slots[%" PRId64 "] is %" PRId64 ", and so is slots[%" PRId64 "]",
                                i, slot, writers[slot] - 1);
            return NULL;
        }
        writers[slot] = i + 1;
    }
    return writers;
}

const char *cache_write_refuse(const Problem *problem, Arena *arena) {
    Arena scratch = {0};
    const char *why = NULL;
    find_writers(problem, &scratch, &why);
    why = arena_string(arena, why);
    arena_free(&scratch);
    return why;
}

double cache_write_scratch(const Problem *problem, int threads) {
    (void)threads;
    return sizeof(int64_t) * (double)cache_slot_count(problem);
}

static void list(Move *move, const Reference *reference, Part elements, const void *context) {
    const int64_t *writers = context, width = shape_product(&reference->in[X]->shape, 1, 3);
    for (Span span = {.to = elements.first}; span.to < elements.end; span.to += span.count) {
        int64_t writer = writers[span.to / width], column = span.to % width;
        span.input = writer ? X : CACHE;
        span.count = MIN(width - column, elements.end - span.to);
        if (!move_copy(move, span, writer ? (writer - 1) * width + column : span.to))
            return;
    }
}

void cache_write_forward(Reference *reference) {
    const char *why;
    move_run(reference,
             &(MoveRule){list, find_writers(reference->problem, reference->arena, &why)});
}
