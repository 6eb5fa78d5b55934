// The memory that all lanes share.
//
// A byte of it is a lock on that byte of an empty file, so a lane that dies gives its part back.
// A lane waits only while it holds nothing, and nobody passes one that waits.
#pragma once

#include <sys/types.h>

#include "lane/turns.h"

typedef struct Budget {
    int file;
    off_t bytes;
    double slight; // a claim below this is not worth the system calls
    Turns gate, spare;
    bool is_held;
} Budget;

// Must precede the forking of the lanes. False, with errno, if it fails.
bool budget_open(Budget *budget, double bytes, int lane_count);

// Waits until this lane has `bytes`, and `spare` more are free for a short while at any time. All
// lanes have their spare bytes in common. The two together must not exceed the budget.
void budget_take(Budget *budget, double bytes, double spare);
void budget_give_back(Budget *budget);

// These enclose a use of the spare bytes, which one lane has at a time.
void budget_borrow_spare(const Budget *budget);
void budget_return_spare(const Budget *budget);
