// Spreads a large loop over the cores that the run's other cases leave idle. How it is cut into
// parts depends on its size alone, so no result depends on the number of threads.
#pragma once

#include <stdint.h>

typedef struct Part {
    int number;
    int64_t first, end;
} Part;

// Items 0 up to `count`, in parts that hold a multiple of `grain`, but for the last.
typedef struct Loop {
    int64_t count, grain;
} Loop;

// A grain of simple work on this many bytes or elements repays the start of a thread.
enum { PARALLEL_GRAIN = 1 << 18 };

int parallel_part_count(Loop loop);

// Calls `work` once for each part, in any order and perhaps at the same time.
void parallel_for(Loop loop, void (*work)(Part part, void *context), void *context);

// From now on this process, and those that it forks, have this many cores between them.
void parallel_share_cores(int cores);

// From now on a loop of this process has at most this many threads, its caller among them.
void parallel_limit_threads(int threads);

// A process that works counts as one busy core.
void parallel_occupy_core(void);
void parallel_vacate_core(void);

// After such a process has died and been reaped.
void parallel_reclaim_cores(void);

// For a process that shares no count, and is told by one that does.
int parallel_idle_cores(void);
void parallel_set_idle_cores(int cores);
