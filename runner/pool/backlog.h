// Results that came before their turn, with those of an earlier job of their cohort.
#pragma once

#include "pool/pool.h"

// Starts as {0}, and holds no memory once all is released.
typedef struct Backlog {
    struct Page *pages; // by their jobs, ascending
} Backlog;

// Where a job's results are to go, and the arena for what they point to.
typedef struct Berth {
    Results *results;
    Arena *arena;
} Berth;

Berth backlog_berth(Backlog *backlog, int64_t job);

// Gives work->take() the results of the jobs before `end`, in order.
void backlog_release(Backlog *backlog, int64_t end, const PoolWork *work);
