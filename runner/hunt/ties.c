#include "hunt/ties.h"

// All subsets of so many equal sizes may be tried. With more, only all together are.
enum { MOST_EQUAL = 8, IN_PLACE_OF_ONE = 5 };

typedef struct Search {
    PlanRequest request;
    Edit edit; // has the written sizes between tries
    Sizes sizes;
    Ties ties;
    Arena *arena;
} Search;

// Some axes of one size.
typedef struct Axes {
    const Size *items[64];
    int count;
} Axes;

static void set_sizes(const Axes *axes, uint64_t chosen, int64_t value) {
    for (int i = 0; i < axes->count; i++)
        if (chosen >> i & 1)
            size_set(axes->items[i], value);
}

static bool can_move(Search *search, const Axes *axes, uint64_t chosen, int64_t value) {
    int64_t old = size_get(axes->items[0]);
    set_sizes(axes, chosen, value);
    Arena scratch = {0};
    Reading reading;
    bool is_valid = reading_open(&reading, search->request, &search->edit, DETAIL_FULL, &scratch);
    reading_close(&reading);
    arena_free(&scratch);
    set_sizes(axes, chosen, old);
    return is_valid;
}

static void add_tie(Search *search, const Size *size, int group) {
    *ARENA_PUSH(search->arena, search->ties.items, search->ties.count) =
        (Tie){search->edit.repro.tensors[size->holder].tensor.name, size->from_back, group};
}

// A 1 that may become another tensor's size, but not just any.
static bool is_broadcast(Search *search, const Size *one) {
    const Axes alone = {{one}, 1};
    for (int i = 0; i < search->sizes.count; i++) {
        const Size *other = &search->sizes.items[i];
        int64_t size = size_get(other);
        if (other->kind == SIZE_OF_AXIS && other->holder != one->holder && size > 1 &&
            can_move(search, &alone, 1, size) && !can_move(search, &alone, 1, size + 1))
            return true;
    }
    return false;
}

// A size above 1 neither divides the next nor broadcasts to it. So the fewest axes that can take
// that step together are those that the operator matches up.
static void tie_equal_axes(Search *search, const Axes *axes) {
    uint64_t all = UINT64_MAX >> (64 - axes->count), settled = 0;
    int64_t written = size_get(axes->items[0]);
    if (written <= 1 && !can_move(search, axes, all, IN_PLACE_OF_ONE))
        return;
    set_sizes(axes, all, written <= 1 ? IN_PLACE_OF_ONE : written);
    for (uint64_t chosen = axes->count > MOST_EQUAL ? all : 1; chosen && chosen <= all; chosen++) {
        if (chosen & settled || !can_move(search, axes, chosen, size_get(axes->items[0]) + 1))
            continue;
        settled |= chosen;
        for (int i = 0, group = search->ties.count; i < axes->count; i++)
            if (chosen >> i & 1)
                add_tie(search, axes->items[i], group);
    }
    set_sizes(axes, all, written);
}

Ties ties_of(const Edit *written, PlanRequest request, Arena *arena) {
    Search search = {request, edit_copy(written, arena), .arena = arena};
    Sizes sizes = search.sizes = edit_sizes(&search.edit, arena);
    bool *is_open = ARENA_NEW(arena, bool, sizes.count + 1);
    for (int i = 0; i < sizes.count; i++) {
        const Size *size = &sizes.items[i];
        is_open[i] = size->kind == SIZE_OF_AXIS;
        if (is_open[i] && size_get(size) == 1 && is_broadcast(&search, size)) {
            add_tie(&search, size, TIED_TO_ONE);
            is_open[i] = false;
        }
    }
    for (int first = 0; first < sizes.count; first++) {
        Axes equal = {0};
        for (int i = first; i < sizes.count && equal.count < (int)LENGTH(equal.items); i++) {
            if (is_open[i] && size_get(&sizes.items[i]) == size_get(&sizes.items[first])) {
                equal.items[equal.count++] = &sizes.items[i];
                is_open[i] = false;
            }
        }
        if (equal.count > 1)
            tie_equal_axes(&search, &equal);
    }
    return search.ties;
}

// -1 if the edit no longer has that axis.
static int64_t tied_size(const Tie *tie, const Edit *edit, Sizes sizes) {
    for (const Size *size = sizes.items; size < sizes.items + sizes.count; size++)
        if (size->kind == SIZE_OF_AXIS && size->from_back == tie->from_back &&
            strcmp(edit->repro.tensors[size->holder].tensor.name, tie->tensor) == 0)
            return size_get(size);
    return -1;
}

bool ties_hold(Ties ties, Edit *edit, Arena *arena) {
    Sizes sizes = edit_sizes(edit, arena);
    int64_t wanted = -1;
    for (int i = 0; i < ties.count; i++) {
        const Tie *tie = &ties.items[i];
        if (i == 0 || tie->group != tie[-1].group)
            wanted = tie->group == TIED_TO_ONE ? 1 : -1;
        int64_t size = tied_size(tie, edit, sizes);
        wanted = wanted < 0 ? size : wanted;
        if (size >= 0 && size != wanted)
            return false;
    }
    return true;
}
