// Memory with one lifetime (a run, a spec, a case), all freed at once.
// Allocation never fails: a process that runs out of memory says so and exits.
#pragma once

#include <stddef.h>

#include "base/macros.h"

typedef struct ArenaBlock ArenaBlock;

// Starts as {0}.
typedef struct Arena {
    ArenaBlock *blocks;
    char *next, *end;
    struct Deferred *deferred;
} Arena;

// Zeroed memory for `count` items.
void *arena_alloc(Arena *arena, size_t count, size_t item_size);
#define ARENA_NEW(arena, type, count) ((type *)arena_alloc(arena, (size_t)(count), sizeof(type)))

// Memory for a tensor's data: not zeroed, and on huge pages if large.
void *arena_bulk(Arena *arena, size_t size);

void *arena_copy(Arena *arena, const void *data, size_t size);
char *arena_string(Arena *arena, const char *text); // NULL stays NULL
char *arena_substring(Arena *arena, const char *text, size_t length);
PRINTF_LIKE(2) char *arena_format(Arena *arena, const char *format, ...);

// Gives `items`, or a copy of them, with room for item number `count`. The array must have grown
// through this function alone, one item at a time, from NULL.
void *arena_grow(Arena *arena, void *items, size_t count, size_t item_size);
#define ARENA_PUSH(arena, items, count)                                                            \
    ((items) = arena_grow(arena, (void *)(items), (size_t)(count), sizeof *(items)),               \
     &(items)[(count)++])

// Has `release` called as the arena's present contents are freed, the latest first.
void arena_defer(Arena *arena, void (*release)(void *context), void *context);

// Frees everything, but keeps one small block for the next round.
void arena_reset(Arena *arena);
void arena_free(Arena *arena);

_Noreturn void out_of_memory(void);
