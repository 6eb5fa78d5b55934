// Memory for a kernel: a body between two poisoned fences, between two pages that fault.
#pragma once

#include "base/parcel.h"
#include "tensor/poison.h"

enum { BUFFER_ALIGNMENT = PARCEL_ALIGNMENT, LARGEST_KEPT = 32 << 20 };

// Kept from case to case, since mapping costs more than a small kernel does. Starts as {0}.
typedef struct Mapping {
    char *start; // past the first guard page
    size_t size;
} Mapping;

typedef struct Fenced {
    char *start, *end; // with the fences
    char *body;
    size_t body_size;
    Element poison;
} Fenced;

// Lays out a body in `mapping`, which grows if need be, and poisons the fences alone.
bool fence_place(Mapping *mapping, size_t body_size, Element poison, Fenced *fenced);

// The same around a body that is already in place: a parcel's data.
Fenced fence_around(char *body, size_t body_size, Element poison);

// Gives mappings back, so that no more than LARGEST_KEPT bytes stay in all.
void mappings_trim(Mapping *mappings, int count);

// Frees the whole pages of a range whose contents have served.
void memory_give_back(const char *start, size_t size);

void fence_poison(const Fenced *fenced, char *start, const char *end);

// These use idle cores. Touching spoils the contents; it takes the page faults of what is
// then filled by a single thread.
void fence_poison_body(Fenced *fenced);
void fence_touch_body(Fenced *fenced);
uint64_t fence_hash_body(const Fenced *fenced);
bool fence_body_equals(const Fenced *fenced, const char *original); // a mapped parcel

// The first byte from `start` to `end` that is not poison, or NULL.
const char *fence_find_damage(const Fenced *fenced, const char *start, const char *end);
