#include "base/narrow.h"

#include <string.h>

#include "base/arena.h"

static int remove_runs(int64_t *items, int count, int length, StillFails *fails, void *context) {
    Arena arena = {0};
    int64_t *rest = ARENA_NEW(&arena, int64_t, count);
    for (int first = 0; first < count && count > length;) {
        int end = MIN(first + length, count), left = count - (end - first);
        memcpy(rest, items, (size_t)first * sizeof *items);
        memcpy(rest + first, items + end, (size_t)(count - end) * sizeof *items);
        if (fails(context, rest, left))
            memcpy(items, rest, (size_t)(count = left) * sizeof *items);
        else
            first = end;
    }
    arena_free(&arena);
    return count;
}

int narrow_items(int64_t *items, int count, StillFails *fails, void *context) {
    // What a kernel keeps is mostly from its first call, or from its last.
    if (count && fails(context, items, 1))
        return 1;
    if (count > 1 && fails(context, items + count - 1, 1)) {
        items[0] = items[count - 1];
        return 1;
    }
    if (count < 2 || !fails(context, items, count))
        return -1;
    for (int length = count / 2; length > 0; length /= 2)
        count = remove_runs(items, count, length, fails, context);
    return count;
}
