#include "base/arena.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/pages.h"

// Arrays from some size on start at a cache line, so that no vector straddles two.
enum { ALIGNMENT = 16, LINED_UP_FROM = 1024 };

// The address sanitizer needs a gap after each allocation to see an overrun, and would map and
// unmap each large block.
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
enum { RED_ZONE = 16, BLOCK_SIZE = 32 << 10 };
#else
#define ASAN_POISON_MEMORY_REGION(memory, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(memory, size) ((void)0)
enum { RED_ZONE = 0, BLOCK_SIZE = 256 << 10 };
#endif

struct ArenaBlock {
    ArenaBlock *next;
    size_t size;
};

_Static_assert(sizeof(ArenaBlock) <= ALIGNMENT, "a cache line must hold it and any gap");

// The data start at the next cache line. Were malloc to align it, the scraps that it cuts off
// would keep freed blocks apart, and the same scratch would take fresh pages time after time.
static char *data_of(ArenaBlock *block) {
    char *after = (char *)(block + 1);
    return after + -(uintptr_t)after % CACHE_LINE;
}

void out_of_memory(void) {
    fputs("opspec: error: out of memory\n", stderr);
    _exit(2);
}

static char *add_block(Arena *arena, size_t size) {
    void *memory;
    size_t alignment = size >= HUGE_PAGE ? HUGE_PAGE : ALIGNMENT;
    if (size > PTRDIFF_MAX || posix_memalign(&memory, alignment, CACHE_LINE + size) != 0)
        out_of_memory();
    if (size >= HUGE_PAGE)
        madvise(memory, size, MADV_HUGEPAGE);
    ArenaBlock *block = memory;
    *block = (ArenaBlock){.next = arena->blocks, .size = size};
    arena->blocks = block;
    char *data = data_of(block);
    ASAN_POISON_MEMORY_REGION(data + size, (size_t)((char *)block + CACHE_LINE - data));
    return data;
}

static void start_on(Arena *arena, char *data) {
    arena->next = data;
    arena->end = data + BLOCK_SIZE;
    ASAN_POISON_MEMORY_REGION(data, BLOCK_SIZE);
}

void *arena_bulk(Arena *arena, size_t size) {
    if (size > BLOCK_SIZE / 4)
        return add_block(arena, size);
    size_t taken = ROUND_UP(size + RED_ZONE, ALIGNMENT);
    if (arena->next && size >= LINED_UP_FROM)
        arena->next += -(uintptr_t)arena->next % CACHE_LINE;
    if (!arena->next || taken > (size_t)(arena->end - arena->next))
        start_on(arena, add_block(arena, BLOCK_SIZE));
    char *memory = arena->next;
    arena->next += taken;
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
    return memory;
}

void *arena_alloc(Arena *arena, size_t count, size_t item_size) {
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size))
        out_of_memory();
    return memset(arena_bulk(arena, size), 0, size);
}

void *arena_copy(Arena *arena, const void *data, size_t size) {
    void *copy = arena_bulk(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

char *arena_substring(Arena *arena, const char *text, size_t length) {
    char *copy = arena_bulk(arena, length + 1);
    memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

char *arena_string(Arena *arena, const char *text) {
    return text ? arena_substring(arena, text, strlen(text)) : NULL;
}

char *arena_format(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *formatted;
    int length = vasprintf(&formatted, format, arguments);
    va_end(arguments);
    if (length < 0)
        out_of_memory();
    char *copy = arena_substring(arena, formatted, (size_t)length);
    free(formatted);
    return copy;
}

void *arena_grow(Arena *arena, void *items, size_t count, size_t item_size) {
    enum { FIRST_CAPACITY = 4 };
    if (count == 0)
        return arena_alloc(arena, FIRST_CAPACITY, item_size);
    bool is_full = count >= FIRST_CAPACITY && (count & (count - 1)) == 0;
    if (!is_full)
        return items;
    return memcpy(arena_alloc(arena, 2 * count, item_size), items, count * item_size);
}

typedef struct Deferred {
    struct Deferred *earlier;
    void (*release)(void *context);
    void *context;
} Deferred;

void arena_defer(Arena *arena, void (*release)(void *context), void *context) {
    Deferred deferred = {arena->deferred, release, context};
    arena->deferred = arena_copy(arena, &deferred, sizeof deferred);
}

void arena_reset(Arena *arena) {
    for (const Deferred *deferred = arena->deferred; deferred; deferred = deferred->earlier)
        deferred->release(deferred->context);
    ArenaBlock *kept = NULL;
    for (ArenaBlock *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        if (!kept && block->size == BLOCK_SIZE)
            kept = block;
        else
            free(block);
    }
    *arena = (Arena){.blocks = kept};
    if (kept) {
        kept->next = NULL;
        start_on(arena, data_of(kept));
    }
}

void arena_free(Arena *arena) {
    arena_reset(arena);
    free(arena->blocks);
    *arena = (Arena){0};
}
