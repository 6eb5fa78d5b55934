#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    CACHE_LINE = 64,
    SMALL_PAGE = 4 << 10,
    GUARD_SIZE = 64 << 10, // a whole number of pages on every processor
    HUGE_PAGE = 2 << 20,
};

// How many bytes should fault on each side of a block, if the process has `others` such blocks.
// They cost only addresses, so they are fewer only under `ulimit -v` and among very many blocks.
size_t guard_width(int others);

// Whether Linux vouches that no page of this range of a privately mapped file has been written.
bool pages_are_unwritten(const void *start, size_t size);
