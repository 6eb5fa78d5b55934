#include "worker/fence.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/pages.h"

enum { PERIOD = sizeof(Element) };

static void unmap(Mapping *mapping) {
    if (mapping->start)
        munmap(mapping->start - mapping->guard, mapping->size + 2 * mapping->guard);
    *mapping = (Mapping){mapping->guard};
}

static bool remap(Mapping *mapping, size_t size) {
    unmap(mapping);
    size = ROUND_UP(size, GUARD_SIZE);
    char *guarded =
        mmap(NULL, size + 2 * mapping->guard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (guarded == MAP_FAILED)
        return false;
    mapping->start = guarded + mapping->guard;
    mapping->size = size;
    if (size >= HUGE_PAGE)
        madvise(mapping->start, size, MADV_HUGEPAGE);
    return true;
}

// What a larger body had open before would take a stray write unseen, so it is closed again.
static bool open_end(Mapping *mapping, size_t size) {
    size_t more = MAX(size, mapping->open), less = MIN(size, mapping->open);
    if (more > less && mprotect(mapping->start + mapping->size - more, more - less,
                                size == more ? PROT_READ | PROT_WRITE : PROT_NONE) != 0)
        return false;
    mapping->open = size;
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

static void poison_bytes(Element poison, char *start, size_t size) {
    for (; size >= PERIOD; start += PERIOD, size -= PERIOD)
        memcpy(start, poison.bytes, PERIOD);
    memcpy(start, poison.bytes, size);
}

void fence_set(Fenced *fenced, Fence before, Fence after) {
    fenced->before = before;
    fenced->after = after;
    poison_bytes(fenced->poison, before.start, before.size);
    poison_bytes(fenced->poison, after.start, after.size);
}

static void fence_from(Fenced *fenced, char *start, size_t padded_size) {
    fence_set(fenced, (Fence){start, (size_t)(fenced->body - start)},
              (Fence){fenced->body + fenced->body_size, padded_size - fenced->body_size});
}

Fenced fence_around(char *body, size_t body_size, Element poison) {
    Fenced fenced = {body, body_size, poison, .guard = guard_width(0)};
    fence_from(&fenced, memfile_start(body), ROUND_UP(body_size, BUFFER_ALIGNMENT));
    return fenced;
}

bool fence_place(Mapping *mapping, size_t body_size, size_t alignment, Element poison,
                 Fenced *fenced) {
    size_t padded = ROUND_UP(body_size, alignment);
    size_t size = ROUND_UP(MEMFILE_MARGIN + padded, (size_t)getpagesize());
    if ((size > mapping->size && !remap(mapping, size)) || !open_end(mapping, size))
        return false;
    char *end = mapping->start + mapping->size;
    *fenced = (Fenced){end - padded, body_size, poison, .guard = mapping->guard};
    fence_from(fenced, end - size, padded);
    return true;
}

static bool open_pages(char *start, char *end) {
    start -= (uintptr_t)start % (size_t)getpagesize();
    return mprotect(start, (size_t)(end - start), PROT_READ | PROT_WRITE) == 0;
}

bool fence_place_bare(Mapping *mapping, size_t body_size, Element poison, Fenced *fenced) {
    size_t padded = ROUND_UP(body_size, BUFFER_ALIGNMENT);
    size_t size = ROUND_UP(MEMFILE_MARGIN + padded, (size_t)getpagesize());
    // So large a mapping is not kept for another case.
    if (!remap(mapping, MAX(size, LARGEST_KEPT + 1)))
        return false;
    madvise(mapping->start, mapping->size, MADV_NOHUGEPAGE);
    char *end = mapping->start + mapping->size, *body = end - padded;
    if (mprotect(end - size, size, PROT_READ) != 0 || !open_pages(end - size, body) ||
        !open_pages(body + body_size, end))
        return false;
    *fenced = (Fenced){body, body_size, poison, .guard = mapping->guard, fenced->pieces};
    fence_from(fenced, end - size, padded);
    return true;
}

bool fence_add_piece(Fenced *fenced, size_t first, size_t end) {
    size_t page = (size_t)getpagesize(), lead = (uintptr_t)fenced->body % page;
    first = MAX((first + lead) / page * page, lead) - lead;
    end = MIN(ROUND_UP(end + lead, page) - lead, fenced->body_size);
    fenced->pieces[fenced->piece_count++] = (Fence){fenced->body + first, end - first};
    return open_pages(fenced->body + first, fenced->body + end);
}

// One piece of a body, as a body.
static Fenced piece_of(const Fenced *fenced, int64_t number) {
    Fence piece = fence_piece(fenced, number);
    return (Fenced){piece.start, piece.size, fenced->poison};
}

static Loop body_loop(const Fenced *fenced) {
    return (Loop){(int64_t)fenced->body_size, 2 * (int64_t)HUGE_PAGE};
}

static void poison_part(Part part, void *context) {
    const Fenced *fenced = context;
    poison_bytes(fenced->poison, fenced->body + part.first, (size_t)(part.end - part.first));
}

void fence_poison_body(Fenced *fenced) {
    for (int64_t i = 0; i < fence_piece_count(fenced); i++) {
        Fenced piece = piece_of(fenced, i);
        parallel_for(body_loop(&piece), poison_part, &piece);
    }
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
    Digest digest = {0};
    for (int64_t i = 0; i < fence_piece_count(fenced); i++) {
        Fenced piece = piece_of(fenced, i);
        digest = (Digest){piece.body, 3 * digest.sum}; // so that swapped pieces show
        parallel_for(body_loop(&piece), hash_part, &digest);
    }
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
    Likeness likeness = {fenced->body, original,
                         !pages_are_unwritten(fenced->body - MEMFILE_MARGIN, MEMFILE_MARGIN)};
    parallel_for((Loop){(int64_t)fenced->body_size, HUGE_PAGE / 2}, compare_part, &likeness);
    return !likeness.differs;
}

const char *fence_find_damage(const Fenced *fenced, const char *start, size_t size) {
    size_t head = MIN(size, PERIOD);
    if (memcmp(start, fenced->poison.bytes, head) == 0 &&
        memcmp(start, start + head, size - head) == 0)
        return NULL;
    size_t at = 0;
    while (at + 1 < size && (unsigned char)start[at] == fenced->poison.bytes[at % PERIOD])
        at++;
    return start + at;
}
