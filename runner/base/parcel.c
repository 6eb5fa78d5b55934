#include "base/parcel.h"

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

typedef struct Parcel {
    int file;
    size_t size;
    Extent extent;
    char *reserved, *start; // of the addresses, and of the file among them
    size_t reserved_size;
} Parcel;

static Parcel *open_parcels[MOST_OPEN];

static Extent extent_of(size_t size) {
    size_t tail = ROUND_UP(size, PARCEL_ALIGNMENT);
    size_t end = ROUND_UP(PARCEL_MARGIN + tail, HUGE_PAGE), data = end - tail;
    return (Extent){(data - PARCEL_MARGIN) / GUARD_SIZE * GUARD_SIZE, data, end};
}

char *parcel_start(char *data) {
    char *margin = data - PARCEL_MARGIN;
    return margin - (uintptr_t)margin % GUARD_SIZE;
}

static bool map_from(const Parcel *parcel, size_t offset, int sharing) {
    return mmap(parcel->start + offset, parcel->extent.end - offset, PROT_READ | PROT_WRITE,
                sharing | MAP_FIXED, parcel->file, (off_t)offset) != MAP_FAILED;
}

static void unreserve(void *context) {
    const Parcel *parcel = context;
    munmap(parcel->reserved, parcel->reserved_size);
}

// Addresses that fault, among which the file's huge pages line up with the processor's.
static Parcel *reserve(Arena *arena, int file, size_t size) {
    Parcel *parcel = arena_copy(arena, &(Parcel){file, size, extent_of(size)}, sizeof *parcel);
    size_t guard = guard_width(0);
    parcel->reserved_size = parcel->extent.end + HUGE_PAGE + 2 * guard;
    parcel->reserved =
        mmap(NULL, parcel->reserved_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (parcel->reserved == MAP_FAILED)
        out_of_memory();
    parcel->start = parcel->reserved + guard;
    parcel->start += -(uintptr_t)parcel->start % HUGE_PAGE;
    arena_defer(arena, unreserve, parcel);
    return parcel;
}

// Linux gathers a huge page only around a small one that is there.
static bool make_huge(const Parcel *parcel, size_t first, size_t end) {
    for (size_t at = first; at < end; at += HUGE_PAGE)
        fallocate(parcel->file, 0, (off_t)at, 1);
    return madvise(parcel->start + first, end - first, MADV_COLLAPSE) == 0;
}

// Counts huge pages back from the last but one. What fails here gets small ones when it is used.
static void make_part_huge(Part part, void *context) {
    const Parcel *parcel = context;
    size_t last = parcel->extent.end - HUGE_PAGE;
    make_huge(parcel, last - (size_t)part.end * HUGE_PAGE, last - (size_t)part.first * HUGE_PAGE);
}

static bool provide_pages(Parcel *parcel) {
    Extent extent = parcel->extent;
    if (ftruncate(parcel->file, (off_t)extent.end) != 0 || !map_from(parcel, 0, MAP_SHARED) ||
        !make_huge(parcel, extent.end - HUGE_PAGE, extent.end))
        return false;
    // Data of a round size leave only their margin to the first page.
    bool skips_first = extent.used == HUGE_PAGE - GUARD_SIZE;
    parallel_for((Loop){(int64_t)(extent.end / HUGE_PAGE) - 1 - skips_first, 4}, make_part_huge,
                 parcel);
    return mprotect(parcel->start, extent.used, PROT_NONE) == 0;
}

static Parcel **place_of(const Parcel *parcel) {
    for (Parcel **place = open_parcels; place < open_parcels + MOST_OPEN; place++)
        if (*place == parcel)
            return place;
    return NULL;
}

static void close_file(void *parcel) {
    Parcel **place = place_of(parcel);
    if (!place)
        return;
    close((*place)->file);
    *place = NULL;
}

void *parcel_new(Arena *arena, size_t size) {
    // A memory file counts as a file, and a reader maps it twice.
    if (size < PARCEL_SMALLEST || size > PTRDIFF_MAX || !place_of(NULL) ||
        is_capped(RLIMIT_FSIZE) || is_capped(RLIMIT_AS) || is_capped(RLIMIT_DATA))
        return NULL;
    int file = memfd_create("opspec", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (file < 0)
        return NULL;
    Parcel *parcel = *place_of(NULL) = reserve(arena, file, size);
    arena_defer(arena, close_file, parcel);
    if (provide_pages(parcel))
        return parcel->start + parcel->extent.data;
    close_file(parcel);
    return NULL;
}

void *parcel_or_bulk(Arena *arena, size_t size) {
    void *data = parcel_new(arena, size);
    return data ? data : arena_bulk(arena, size);
}

static Parcel *find(const void *data, size_t size) {
    for (int i = 0; size >= PARCEL_SMALLEST && i < MOST_OPEN; i++) {
        Parcel *parcel = open_parcels[i];
        if (parcel && parcel->start + parcel->extent.data == data && parcel->size == size)
            return parcel;
    }
    return NULL;
}

int parcel_file(const void *data, size_t size) {
    const Parcel *parcel = find(data, size);
    return parcel ? parcel->file : -1;
}

// Linux refuses while any process has the file mapped as shared, or a driver has it pinned.
void parcel_seal(const void *data, size_t size) {
    Parcel *parcel = find(data, size);
    if (!parcel)
        return;
    if (!map_from(parcel, 0, MAP_PRIVATE))
        out_of_memory();
    if (fcntl(parcel->file, F_ADD_SEALS, SEALS) != 0)
        close_file(parcel);
}

void parcels_detach(void) {
    for (int i = 0; i < MOST_OPEN; i++)
        if (open_parcels[i] &&
            !map_from(open_parcels[i], open_parcels[i]->extent.used, MAP_PRIVATE))
            out_of_memory();
}

bool parcel_is_sealed(int file, size_t size) {
    struct stat facts;
    int seals = fcntl(file, F_GET_SEALS);
    return seals >= 0 && (seals & SEALS) == SEALS && fstat(file, &facts) == 0 &&
           (size_t)facts.st_size == extent_of(size).end;
}

void *parcel_map(Arena *arena, int file, size_t size) {
    const Parcel *parcel = reserve(arena, file, size);
    if (!map_from(parcel, parcel->extent.used, MAP_PRIVATE))
        out_of_memory();
    return parcel->start + parcel->extent.data;
}
