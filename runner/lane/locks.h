// What the lanes share, as locks on the bytes of empty files. So a lane that dies gives all back.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

// A limit on how many lanes do something at once.
typedef struct Semaphore {
    int file; // each holder locks one of its bytes
    int count;
} Semaphore;

// Must precede the forking of the lanes. False, with errno, if it fails.
bool semaphore_open(Semaphore *semaphore, int count);

// Waits as long as it must.
void semaphore_acquire(const Semaphore *semaphore);
void semaphore_release(const Semaphore *semaphore);

// The memory of all lanes. A lane waits only while it holds none, and nobody passes one that waits.
typedef struct Budget {
    int file; // a byte of memory is a lock on that byte of it
    off_t bytes;
    double slight; // a claim below this is not worth the system calls
    Semaphore gate, spare;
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
