#include "lane/locks.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <math.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

bool semaphore_open(Semaphore *semaphore, int count) {
    *semaphore = (Semaphore){memfd_create("semaphore", MFD_CLOEXEC), count};
    return semaphore->file >= 0;
}

static bool lock(const Semaphore *semaphore, int command, int byte) {
    struct flock range = {.l_type = F_WRLCK, .l_start = byte, .l_len = 1};
    return fcntl(semaphore->file, command, &range) == 0;
}

void semaphore_acquire(const Semaphore *semaphore) {
    for (int byte = 0; byte < semaphore->count; byte++)
        if (lock(semaphore, F_SETLK, byte))
            return;
    while (!lock(semaphore, F_SETLKW, getpid() % semaphore->count) && errno == EINTR)
        continue;
}

void semaphore_release(const Semaphore *semaphore) {
    fcntl(semaphore->file, F_SETLK, &(struct flock){.l_type = F_UNLCK});
}

// All slight claims together are at most this part of the budget.
static const double slight_share = 1.0 / 64;
enum { PAUSE_MILLISECONDS = 2 };

bool budget_open(Budget *budget, double bytes, int lane_count) {
    *budget = (Budget){.file = memfd_create("budget", MFD_CLOEXEC),
                       .bytes = (off_t)fmin(bytes, 0x1p62),
                       .slight = bytes * slight_share / lane_count};
    return budget->file >= 0 && semaphore_open(&budget->gate, 1) &&
           semaphore_open(&budget->spare, 1);
}

static bool try_lock(const Budget *budget, short type, off_t start, off_t size) {
    struct flock range = {.l_type = type, .l_start = start, .l_len = size};
    return size == 0 || fcntl(budget->file, F_SETLK, &range) == 0;
}

// Locks the first free stretch of `size` bytes below `end`, if there is one.
static bool try_first_fit(const Budget *budget, off_t size, off_t end) {
    for (off_t start = 0; start + size <= end;) {
        if (try_lock(budget, F_WRLCK, start, size))
            return true;
        struct flock other = {.l_type = F_WRLCK, .l_start = start, .l_len = size};
        if (fcntl(budget->file, F_GETLK, &other) != 0 || other.l_type == F_UNLCK)
            return false;
        start = other.l_start + other.l_len;
    }
    return false;
}

// The spare bytes are a shared lock on the budget's end. A blocking lock would wait for one
// particular stretch, while another may come free first.
void budget_take(Budget *budget, double bytes, double spare) {
    budget->is_held = bytes + spare >= budget->slight;
    if (!budget->is_held)
        return;
    off_t size = (off_t)fmin(bytes, (double)budget->bytes);
    off_t end = budget->bytes - (off_t)fmin(spare, (double)(budget->bytes - size));
    semaphore_acquire(&budget->gate);
    while (!try_lock(budget, F_RDLCK, end, budget->bytes - end) ||
           !try_first_fit(budget, size, end))
        poll(NULL, 0, PAUSE_MILLISECONDS);
    semaphore_release(&budget->gate);
}

void budget_give_back(Budget *budget) {
    if (!budget->is_held)
        return;
    malloc_trim(0);
    try_lock(budget, F_UNLCK, 0, budget->bytes);
    budget->is_held = false;
}

void budget_borrow_spare(const Budget *budget) {
    if (budget->is_held)
        semaphore_acquire(&budget->spare);
}

void budget_return_spare(const Budget *budget) {
    if (!budget->is_held)
        return;
    malloc_trim(0);
    semaphore_release(&budget->spare);
}
