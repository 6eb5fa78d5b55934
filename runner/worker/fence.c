#include "worker/fence.h"

#include <sys/mman.h>

#include "base/hash.h"
#include "base/pages.h"

enum { FENCE_SIZE = PARCEL_MARGIN, PERIOD = sizeof(Element) };

static void unmap(Mapping *mapping) {
    if (mapping->start)
        munmap(mapping->start - GUARD_SIZE, mapping->size + 2 * (size_t)GUARD_SIZE);
    *mapping = (Mapping){0};
}

static bool remap(Mapping *mapping, size_t size) {
    unmap(mapping);
    size = ROUND_UP(size, GUARD_SIZE);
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

void mappings_trim(Mapping *mappings, int count) {
    size_t kept = 0;
    for (Mapping *mapping = mappings; mapping < mappings + count; mapping++) {
        if (kept + mapping->size > LARGEST_KEPT)
            unmap(mapping);
        kept += mapping->size;
    }
}

void memory_give_back(const char *start, size_t size) {
    size_t lead = -(uintptr_t)start % HUGE_PAGE;
    if (size > lead)
        madvise((char *)start + lead, (size - lead) / HUGE_PAGE * HUGE_PAGE, MADV_DONTNEED);
}

Fenced fence_around(char *body, size_t body_size, Element poison) {
    char *end = body + ROUND_UP(body_size, BUFFER_ALIGNMENT) + FENCE_SIZE;
    Fenced fenced = {body - FENCE_SIZE, end, body, body_size, poison};
    fence_poison(&fenced, fenced.start, body);
    fence_poison(&fenced, body + body_size, end);
    return fenced;
}

bool fence_place(Mapping *mapping, size_t body_size, Element poison, Fenced *fenced) {
    size_t size = ROUND_UP(body_size, BUFFER_ALIGNMENT) + 2 * (size_t)FENCE_SIZE;
    if (size > mapping->size && !remap(mapping, size))
        return false;
    // Overruns are far commoner than underruns, so the far fence is the one against a guard page.
    *fenced = fence_around(mapping->start + mapping->size - size + FENCE_SIZE, body_size, poison);
    return true;
}

void fence_poison(const Fenced *fenced, char *start, const char *end) {
    const Element poison = fenced->poison;
    for (; end - start >= PERIOD; start += PERIOD)
        memcpy(start, poison.bytes, PERIOD);
    memcpy(start, poison.bytes, (size_t)(end - start));
}

static Loop body_loop(const Fenced *fenced) {
    return (Loop){(int64_t)fenced->body_size, 2 * (int64_t)HUGE_PAGE};
}

static void poison_part(Part part, void *context) {
    const Fenced *fenced = context;
    fence_poison(fenced, fenced->body + part.first, fenced->body + part.end);
}

void fence_poison_body(Fenced *fenced) {
    parallel_for(body_loop(fenced), poison_part, fenced);
}

static void touch_part(Part part, void *body) {
    for (int64_t at = part.first; at < part.end; at += SMALL_PAGE)
        ((char *)body)[at] = 0;
}

void fence_touch_body(Fenced *fenced) {
    if (fenced->body_size > LARGEST_KEPT)
        parallel_for(body_loop(fenced), touch_part, fenced->body);
}

typedef struct Digest {
    const char *body;
    _Atomic uint64_t sum;
} Digest;

static void hash_part(Part part, void *context) {
    Digest *digest = context;
    digest->sum += XXH3_64bits_withSeed(digest->body + part.first, (size_t)(part.end - part.first),
                                        (uint64_t)part.number);
}

uint64_t fence_hash_body(const Fenced *fenced) {
    Digest digest = {fenced->body};
    parallel_for(body_loop(fenced), hash_part, &digest);
    return digest.sum;
}

typedef struct Likeness {
    const char *body, *original;
    bool sees_writes; // the system knows of those to the fence
    _Atomic bool differs;
} Likeness;

static void compare_part(Part part, void *context) {
    Likeness *likeness = context;
    const char *body = likeness->body + part.first;
    size_t size = (size_t)(part.end - part.first);
    if (likeness->sees_writes && pages_are_unwritten(body, size))
        return;
    if (memcmp(body, likeness->original + part.first, size) != 0)
        likeness->differs = true;
}

bool fence_body_equals(const Fenced *fenced, const char *original) {
    Likeness likeness = {fenced->body, original, !pages_are_unwritten(fenced->start, FENCE_SIZE)};
    parallel_for((Loop){(int64_t)fenced->body_size, HUGE_PAGE / 2}, compare_part, &likeness);
    return !likeness.differs;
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
