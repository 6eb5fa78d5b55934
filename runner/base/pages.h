#pragma once

enum {
    SMALL_PAGE = 4 << 10,
    GUARD_SIZE = 64 << 10, // a whole number of pages on every processor
    HUGE_PAGE = 2 << 20,
};
