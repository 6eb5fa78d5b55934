// Memory for a kernel: a body between two wide guards, which are addresses that fault. It ends as
// near to the far one as its alignment lets it. What is left of its pages are poisoned fences.
#pragma once

#include "base/memfile.h"
#include "tensor/poison.h"

enum { BUFFER_ALIGNMENT = MEMFILE_ALIGNMENT, LARGEST_KEPT = 32 << 20 };

// Kept from case to case, since mapping costs more than a small kernel does.
// Starts as {.guard = ...}.
typedef struct Mapping {
    size_t guard; // bytes on each side
    char *start;  // past the first guard
    size_t size;
    size_t open; // bytes at its end that do not fault
} Mapping;

typedef struct Fence {
    char *start;
    size_t size;
} Fence;

typedef struct Fenced {
    char *body;
    size_t body_size;
    Element poison;
    Fence before, after;
    size_t guard;

    // Optional: the only parts of the body that have memory. The rest reads as zeros, and faults
    // if it is written.
    Fence *pieces;
    int64_t piece_count;
} Fenced;

// Those pieces, or else the whole body as one.
static inline Fence fence_piece(const Fenced *fenced, int64_t number) {
    return fenced->pieces ? fenced->pieces[number] : (Fence){fenced->body, fenced->body_size};
}

static inline int64_t fence_piece_count(const Fenced *fenced) {
    return fenced->pieces ? fenced->piece_count : 1;
}

// Lays out a body in `mapping`, which grows if need be, and poisons the fences alone.
bool fence_place(Mapping *mapping, size_t body_size, size_t alignment, Element poison,
                 Fenced *fenced);

// The same for a body that gets its memory piece by piece, in rising order. `fenced` must have
// room for them. Each piece grows to whole pages.
bool fence_place_bare(Mapping *mapping, size_t body_size, Element poison, Fenced *fenced);
bool fence_add_piece(Fenced *fenced, size_t first, size_t end);

// The same around a body that is already in place: a memory file's data.
Fenced fence_around(char *body, size_t body_size, Element poison);

// Gives the body other fences, anywhere in memory, and poisons them.
void fence_set(Fenced *fenced, Fence before, Fence after);

// Gives mappings back, so that no more than LARGEST_KEPT bytes stay in all.
void mappings_trim(Mapping *mappings, int count);

// Frees the whole pages of a range whose contents have served.
void memory_give_back(const char *start, size_t size);

// These use idle cores. Touching spoils the contents; it takes the page faults of what is
// then filled by a single thread.
void fence_poison_body(Fenced *fenced);
void fence_touch_body(Fenced *fenced);
uint64_t fence_hash_body(const Fenced *fenced);
bool fence_body_equals(const Fenced *fenced, const char *original); // a mapped memory file

// The first byte of these that is not poison, or NULL.
const char *fence_find_damage(const Fenced *fenced, const char *start, size_t size);
