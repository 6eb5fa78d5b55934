// Runs reproducers, and keeps the last that failed the way the original did.
#pragma once

#include "lane/lane.h"
#include "shrink/edit.h"

typedef struct Shrinker Shrinker;

// The failure as it was found.
typedef struct Original {
    Repro repro;
    Result failure;
    Arena arena;
} Original;

struct Shrinker {
    // The caller sets these.
    Lane *lane;
    PlanRequest request;                             // as for reading_open()
    bool (*should_stop)(Shrinker *shrinker);         // asked before each try; may show progress
    bool (*permits)(Shrinker *shrinker, Edit *edit); // optional

    Repro best;
    Result failure; // of `best`; only its reason, message, kernel and versions are kept
    Original original;
    bool starts_afresh; // each try has new workers
    int64_t tries;
    Arena kept;    // holds `best` and `failure`, unless they are the original
    Arena scratch; // for edits; reset by each try
};

// What two failures must have in common to count as one.
const char *failure_gist(const Result *failure, Arena *arena);

// Runs a job, and takes its first failure as the one to shrink. False if it has none.
bool shrinker_adopt(Shrinker *shrinker, Job *job);

// Likewise for the job of a reproducer, whose spec's form it keeps.
bool shrinker_adopt_edit(Shrinker *shrinker, const Edit *edit);

// A copy of the best reproducer, to change and then try.
Edit shrinker_edit(Shrinker *shrinker);

// Whether the edited reproducer still fails the same way. If so it is now the best.
bool shrinker_try(Shrinker *shrinker, Edit *edit);

// The same for the best reproducer as it is, even when it is time to stop.
bool shrinker_repeat(Shrinker *shrinker);

// Makes the original the best reproducer again.
void shrinker_start_over(Shrinker *shrinker);

// Whether the very text of the best reproducer fails the same way in a new process. It then also
// gets the right outputs, if they can be given.
bool shrinker_confirm(Shrinker *shrinker);

// Appends it as a spec, with a line on the failure and what that was seen on.
void shrinker_write(Shrinker *shrinker, Text *spec);

void shrinker_free(Shrinker *shrinker);

// Makes the best reproducer as small and plain as it can, until `should_stop` says to.
void shrink(Shrinker *shrinker);
