// What a run's results add up to.
#pragma once

#include "result/result.h"
#include "result/shard.h"

typedef struct Counts {
    int64_t by_status[STATUS_COUNT];
    int64_t by_reason[REASON_COUNT]; // xfails aside
} Counts;

typedef struct ImplSummary {
    const char *name;
    const char *version, *hardware; // or NULL
    bool emulated;
    const char *unavailable; // why it was, if any result says so
    const char *unsupported; // why the first such result was
    const char *too_large;   // likewise
    Counts counts;
} ImplSummary;

// The machine that a run took place on. What is not known is NULL.
typedef struct Environment {
    const char *opspec; // its version
    const char *os;     // "Linux 6.1.0"
    const char *architecture;
    const char *processor; // its model name
} Environment;

// Starts as {0}, and the run sets the fields above `counts`.
typedef struct Summary {
    uint64_t seed;
    bool complete;    // false if interrupted, or stopped early by --fail-fast
    const char *gaps; // or NULL: what merged reports lack, if they are not complete
    Shard shard;
    const Environment *environment; // NULL for this machine
    double seconds;
    Strings required; // --require
    Strings plugins;  // those under test, and not baselines

    Counts counts;
    ImplSummary *impls; // in order of first result
    int impl_count;
    Arena arena;
} Summary;

void summary_add(Summary *summary, const Result *result);
void summary_free(Summary *summary);

ImplSummary *summary_find(const Summary *summary, const char *name); // or NULL

void counts_add(Counts *counts, const Result *result);
int64_t counts_total(const Counts *counts);
int64_t counts_failed(const Counts *counts); // fail and error

// The results that judged an implementation: all but the skipped ones.
int64_t counts_checked(const Counts *counts);

// Whether the implementation called `name` judged anything.
bool summary_checked_on(const Summary *summary, const char *name);

// Whether something was checked, and on every required implementation too.
bool summary_checked_enough(const Summary *summary);
