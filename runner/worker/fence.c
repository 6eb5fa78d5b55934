#include "worker/fence.h"

#include <sys/mman.h>

enum {
    FENCE_SIZE = 1024,
    GUARD_SIZE = 64 << 10, // a whole number of pages on every processor
    HUGE_PAGE = 2 << 20,
    LARGEST_KEPT = 32 << 20,
    PERIOD = sizeof(Element),
};

static size_t round_up(size_t size, size_t unit) {
    return (size + unit - 1) / unit * unit;
}

static void unmap(Mapping *mapping) {
    if (mapping->start)
        munmap(mapping->start - GUARD_SIZE, mapping->size + 2 * (size_t)GUARD_SIZE);
    *mapping = (Mapping){0};
}

static bool remap(Mapping *mapping, size_t size) {
    unmap(mapping);
    size = round_up(size, GUARD_SIZE);
    char *guarded =
        mmap(NULL, size + 2 * (size_t)GUARD_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (guarded == MAP_FAILED)
        return false;
    *mapping = (Mapping){guarded + GUARD_SIZE, size};
    if (mprotect(mapping->start, size, PROT_READ | PROT_WRITE) != 0) {
        unmap(mapping);
        return false;
    }
    if (size >= HUGE_PAGE)
        madvise(mapping->start, size, MADV_HUGEPAGE);
    return true;
}

void mapping_trim(Mapping *mapping) {
    if (mapping->size > LARGEST_KEPT)
        unmap(mapping);
}

bool fence_place(Mapping *mapping, size_t body_size, Element poison, Fenced *fenced) {
    size_t size = round_up(body_size, BUFFER_ALIGNMENT) + 2 * (size_t)FENCE_SIZE;
    if (size > mapping->size && !remap(mapping, size))
        return false;
    // Overruns are far commoner than underruns, so the far fence is the one against a guard page.
    char *end = mapping->start + mapping->size, *start = end - size;
    *fenced = (Fenced){start, end, start + FENCE_SIZE, body_size, poison};
    fence_poison(fenced, start, fenced->body);
    fence_poison(fenced, fenced->body + body_size, end);
    return true;
}

void fence_poison(const Fenced *fenced, char *start, const char *end) {
    for (; end - start >= PERIOD; start += PERIOD)
        memcpy(start, fenced->poison.bytes, PERIOD);
    memcpy(start, fenced->poison.bytes, (size_t)(end - start));
}

const char *fence_find_damage(const Fenced *fenced, const char *start, const char *end) {
    size_t size = (size_t)(end - start), head = MIN(size, PERIOD);
    if (memcmp(start, fenced->poison.bytes, head) == 0 &&
        memcmp(start, start + head, size - head) == 0)
        return NULL;
    size_t at = 0;
    while (at + 1 < size && (unsigned char)start[at] == fenced->poison.bytes[at % PERIOD])
        at++;
    return start + at;
}
