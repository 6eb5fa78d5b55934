// Slots in shuffled order. The cache's first and last are written before any token is skipped, so a
// -1 that is clamped or counted from the end spoils them.
#include "base/shuffle.h"
#include "operator/rework.h"
#include "ops/cache_write/cache_write.h"

enum { FIRST_SLOT, LAST_SLOT, PADDING, KINDS = 5 };

// Ordinary values in bf16 would come whole through a copy in f16.
static double sometimes_past_f16(double value, uint64_t dice, const void *context) {
    (void)context;
    return value * (dice % 16 == 0 ? 0x1p20 : dice % 16 == 1 ? 0x1p-20 : 1);
}

void cache_write_expose(const Problem *problem, int slot, uint64_t key) {
    if (slot == X && problem->in[X]->dtype == OPSPEC_BF16)
        rework(problem->in[X], key, sometimes_past_f16, NULL);
    int64_t count = tensor_count(problem->in[SLOTS]), room = cache_slot_count(problem), taken = 0;
    for (int64_t i = 0; slot == SLOTS && i < count; i++) {
        int64_t turn = problem->first_row + i, to = SKIPPED;
        bool is_tail = turn >= KINDS && i == count - 1;
        if (turn == FIRST_SLOT)
            to = 0;
        else if (turn == LAST_SLOT && room > 1)
            to = room - 1;
        else if ((turn % KINDS != PADDING || is_tail) && taken < room - 2)
            to = 1 + shuffled(key, taken++, room - 2);
        tensor_set(problem->in[SLOTS], i, (double)to);
    }
}

RowKinds cache_write_row_kinds(const Problem *problem) {
    return (RowKinds){tensor_count(problem->in[SLOTS]), KINDS};
}
