// Makes sizes smaller. Which of them must move together is not known, so equal numbers are tried
// together, in shapes and attributes alike, and then in smaller groups.
#include <stdlib.h>

#include "base/order.h"
#include "shrink/passes.h"

enum { MOST_SMALLER = 2 * 48 + 8, ANY = -1 };

// Some of the places that hold one number.
typedef struct Group {
    int64_t value;
    int from_back; // only at this axis or list position, counted from the end; or ANY
    int holder;    // only in this tensor or, past the tensors, this attribute; or ANY
} Group;

static int replace(Edit *edit, const Group *group, int64_t to, Arena *arena) {
    Sizes sizes = edit_sizes(edit, arena);
    int replaced = 0;
    for (const Size *size = sizes.items; size < sizes.items + sizes.count; size++) {
        if (size_get(size) == group->value &&
            (group->holder == ANY || group->holder == size->holder) &&
            (group->from_back == ANY || group->from_back == size->from_back)) {
            size_set(size, to);
            replaced++;
        }
    }
    return replaced;
}

// Rising. Faults follow vector widths, so it keeps the remainder after each power of two.
static int list_smaller(int64_t value, int64_t *smaller) {
    int count = 0;
    smaller[count++] = 1;
    for (int64_t block = 2; block < value && count < MOST_SMALLER - 4; block *= 2) {
        smaller[count++] = block;
        smaller[count++] = block + value % block;
    }
    smaller[count++] = value / 2;
    smaller[count++] = value - value / 8 - 1;
    smaller[count++] = value - 1;
    qsort(smaller, (size_t)count, sizeof *smaller, compare_int64);
    return count;
}

static bool shrink_group(Shrinker *shrinker, const Group *group) {
    int64_t smaller[MOST_SMALLER];
    for (int i = 0, count = list_smaller(group->value, smaller); i < count; i++) {
        if (smaller[i] < 1 || smaller[i] >= group->value || (i && smaller[i] == smaller[i - 1]))
            continue;
        for (Crop crop = CROP_KEEP_FRONT; crop <= CROP_KEEP_BACK; crop++) {
            Edit edit = shrinker_edit(shrinker);
            edit.crop = crop;
            replace(&edit, group, smaller[i], &shrinker->scratch);
            if (shrinker_try(shrinker, &edit))
                return true;
        }
    }
    return false;
}

static int count_places(Shrinker *shrinker, const Group *group) {
    Edit edit = shrinker_edit(shrinker);
    return replace(&edit, group, group->value, &shrinker->scratch);
}

static bool shrink_value(Shrinker *shrinker, int64_t value, int holder_count) {
    int everywhere = count_places(shrinker, &(Group){value, ANY, ANY});
    if (shrink_group(shrinker, &(Group){value, ANY, ANY}))
        return true;
    for (int from_back = 0; from_back < MAX_RANK; from_back++) {
        int on_axis = count_places(shrinker, &(Group){value, from_back, ANY});
        if (on_axis && on_axis < everywhere &&
            shrink_group(shrinker, &(Group){value, from_back, ANY}))
            return true;
        for (int holder = 0; on_axis > 1 && holder < holder_count; holder++) {
            Group alone = {value, from_back, holder};
            if (count_places(shrinker, &alone) && shrink_group(shrinker, &alone))
                return true;
        }
    }
    return false;
}

bool shrink_sizes(Shrinker *shrinker) {
    bool has_shrunk = false;
    for (int64_t limit = INT64_MAX; !shrinker->should_stop(shrinker);) {
        Edit edit = shrinker_edit(shrinker);
        Sizes sizes = edit_sizes(&edit, &shrinker->scratch);
        int64_t value = 1;
        int holders = sizes.count ? sizes.items[sizes.count - 1].holder + 1 : 0;
        for (const Size *size = sizes.items; size < sizes.items + sizes.count; size++)
            if (size->kind != SIZE_IN_FILL && size_get(size) < limit)
                value = MAX(value, size_get(size));
        if (value == 1)
            break;
        if (shrink_value(shrinker, value, holders))
            has_shrunk = true;
        else
            limit = value;
    }
    return has_shrunk;
}
