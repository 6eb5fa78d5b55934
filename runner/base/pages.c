#include "base/pages.h"

#include <fcntl.h>
#include <stdint.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/macros.h"

size_t guard_width(int others) {
    enum { WIDEST = 1 << 30, WIDE_BLOCKS = 16, SHARE = 1024 };
    struct rlimit addresses = {0};
    getrlimit(RLIMIT_AS, &addresses);
    size_t wide = MIN(addresses.rlim_cur / SHARE, WIDEST);
    return ROUND_UP(MAX(others < WIDE_BLOCKS ? wide : wide / SHARE, 1), GUARD_SIZE);
}

// A written page is a copy, which is present and not the file's, or else swapped out.
static bool is_copy(uint64_t entry) {
    enum { FILES = 61, SWAPPED = 62, PRESENT = 63 };
    return entry >> SWAPPED & 1 || (entry >> PRESENT & 1 && !(entry >> FILES & 1));
}

bool pages_are_unwritten(const void *start, size_t size) {
    uintptr_t page_size = (uintptr_t)getpagesize(), page = (uintptr_t)start / page_size;
    uintptr_t end = DIVIDE_UP((uintptr_t)start + size, page_size);
    int file = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool is_unwritten = true;
    for (uint64_t entries[512]; is_unwritten && page < end; page += LENGTH(entries)) {
        size_t count = MIN(end - page, LENGTH(entries)), bytes = count * sizeof *entries;
        is_unwritten =
            pread(file, entries, bytes, (off_t)(page * sizeof *entries)) == (ssize_t)bytes;
        for (size_t i = 0; is_unwritten && i < count; i++)
            is_unwritten = !is_copy(entries[i]);
    }
    close(file);
    return is_unwritten;
}
