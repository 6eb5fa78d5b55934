#include "base/memfile.h"

#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/pages.h"
#include "base/parallel.h"
#include "base/process.h"

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

enum {
    MOST_OPEN = 16, // a case may have more tensors than a process may have files
    SEALS = F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW,
};

// Offsets in the file. It ends with the data, and what lies before `used` is not to be seen.
typedef struct Extent {
    size_t used, data, end;
} Extent;

typedef struct MemFile {
    int file;
    size_t size;
    Extent extent;
    char *reserved, *start; // of the addresses, and of the file among them
    size_t reserved_size;
} MemFile;

static MemFile *open_memfiles[MOST_OPEN];

static Extent extent_of(size_t size) {
    size_t tail = ROUND_UP(size, MEMFILE_ALIGNMENT);
    size_t end = ROUND_UP(MEMFILE_MARGIN + tail, HUGE_PAGE), data = end - tail;
    return (Extent){(data - MEMFILE_MARGIN) / GUARD_SIZE * GUARD_SIZE, data, end};
}

char *memfile_start(char *data) {
    char *margin = data - MEMFILE_MARGIN;
    return margin - (uintptr_t)margin % GUARD_SIZE;
}

static bool map_from(const MemFile *memfile, size_t offset, int sharing) {
    return mmap(memfile->start + offset, memfile->extent.end - offset, PROT_READ | PROT_WRITE,
                sharing | MAP_FIXED, memfile->file, (off_t)offset) != MAP_FAILED;
}

static void unreserve(void *context) {
    const MemFile *memfile = context;
    munmap(memfile->reserved, memfile->reserved_size);
}

// Addresses that fault, among which the file's huge pages line up with the processor's.
static MemFile *reserve(Arena *arena, int file, size_t size) {
    MemFile *memfile = arena_copy(arena, &(MemFile){file, size, extent_of(size)}, sizeof *memfile);
    size_t guard = guard_width(0);
    memfile->reserved_size = memfile->extent.end + HUGE_PAGE + 2 * guard;
    memfile->reserved =
        mmap(NULL, memfile->reserved_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memfile->reserved == MAP_FAILED)
        out_of_memory();
    memfile->start = memfile->reserved + guard;
    memfile->start += -(uintptr_t)memfile->start % HUGE_PAGE;
    arena_defer(arena, unreserve, memfile);
    return memfile;
}

// Linux gathers a huge page only around a small one that is there.
static bool make_huge(const MemFile *memfile, size_t first, size_t end) {
    for (size_t at = first; at < end; at += HUGE_PAGE)
        fallocate(memfile->file, 0, (off_t)at, 1);
    return madvise(memfile->start + first, end - first, MADV_COLLAPSE) == 0;
}

// Counts huge pages back from the last but one. What fails here gets small ones when it is used.
static void make_part_huge(Part part, void *context) {
    const MemFile *memfile = context;
    size_t last = memfile->extent.end - HUGE_PAGE;
    make_huge(memfile, last - (size_t)part.end * HUGE_PAGE, last - (size_t)part.first * HUGE_PAGE);
}

static bool provide_pages(MemFile *memfile) {
    Extent extent = memfile->extent;
    if (ftruncate(memfile->file, (off_t)extent.end) != 0 || !map_from(memfile, 0, MAP_SHARED) ||
        !make_huge(memfile, extent.end - HUGE_PAGE, extent.end))
        return false;
    // Data of a round size leave only their margin to the first page.
    bool skips_first = extent.used == HUGE_PAGE - GUARD_SIZE;
    parallel_for((Loop){(int64_t)(extent.end / HUGE_PAGE) - 1 - skips_first, 4}, make_part_huge,
                 memfile);
    return mprotect(memfile->start, extent.used, PROT_NONE) == 0;
}

static MemFile **place_of(const MemFile *memfile) {
    for (MemFile **place = open_memfiles; place < open_memfiles + MOST_OPEN; place++)
        if (*place == memfile)
            return place;
    return NULL;
}

static void close_file(void *memfile) {
    MemFile **place = place_of(memfile);
    if (!place)
        return;
    close((*place)->file);
    *place = NULL;
}

void *memfile_new(Arena *arena, size_t size) {
    // It counts against the limit on a file's size, and a reader maps it twice.
    if (size < MEMFILE_SMALLEST || size > PTRDIFF_MAX || !place_of(NULL) ||
        is_capped(RLIMIT_FSIZE) || is_capped(RLIMIT_AS) || is_capped(RLIMIT_DATA))
        return NULL;
    int file = memfd_create("opspec", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (file < 0)
        return NULL;
    MemFile *memfile = *place_of(NULL) = reserve(arena, file, size);
    arena_defer(arena, close_file, memfile);
    if (provide_pages(memfile))
        return memfile->start + memfile->extent.data;
    close_file(memfile);
    return NULL;
}

void *memfile_or_bulk(Arena *arena, size_t size) {
    void *data = memfile_new(arena, size);
    return data ? data : arena_bulk(arena, size);
}

static MemFile *find(const void *data, size_t size) {
    for (int i = 0; size >= MEMFILE_SMALLEST && i < MOST_OPEN; i++) {
        MemFile *memfile = open_memfiles[i];
        if (memfile && memfile->start + memfile->extent.data == data && memfile->size == size)
            return memfile;
    }
    return NULL;
}

int memfile_file(const void *data, size_t size) {
    const MemFile *memfile = find(data, size);
    return memfile ? memfile->file : -1;
}

// Linux refuses while any process has the file mapped as shared, or a driver has it pinned.
void memfile_seal(const void *data, size_t size) {
    MemFile *memfile = find(data, size);
    if (!memfile)
        return;
    if (!map_from(memfile, 0, MAP_PRIVATE))
        out_of_memory();
    if (fcntl(memfile->file, F_ADD_SEALS, SEALS) != 0)
        close_file(memfile);
}

void memfiles_detach(void) {
    for (int i = 0; i < MOST_OPEN; i++)
        if (open_memfiles[i] &&
            !map_from(open_memfiles[i], open_memfiles[i]->extent.used, MAP_PRIVATE))
            out_of_memory();
}

bool memfile_is_sealed(int file, size_t size) {
    struct stat facts;
    int seals = fcntl(file, F_GET_SEALS);
    return seals >= 0 && (seals & SEALS) == SEALS && fstat(file, &facts) == 0 &&
           (size_t)facts.st_size == extent_of(size).end;
}

void *memfile_map(Arena *arena, int file, size_t size) {
    const MemFile *memfile = reserve(arena, file, size);
    if (!map_from(memfile, memfile->extent.used, MAP_PRIVATE))
        out_of_memory();
    return memfile->start + memfile->extent.data;
}
