// Runs reproducers, and keeps the last that failed the way the original did.
#pragma once

#include "lane/lane.h"
#include "shrink/repro.h"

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
    const ImplList *known_impls;
    bool (*should_stop)(Shrinker *shrinker); // asked before each try; may show progress

    Repro best;
    Result failure; // of `best`; only its reason, message, kernel and versions are kept
    Original original;
    bool starts_afresh; // each try has new workers
    int64_t tries;
    Arena kept;    // holds `best` and `failure`, unless they are the original
    Arena scratch; // for edits; reset by each try
};

// Runs a job, and takes its first failure as the one to shrink. False if it has none.
bool shrinker_adopt(Shrinker *shrinker, Job *job);

// A copy of the best reproducer and of its tensors' shapes, to change and then try.
typedef struct Edit {
    Repro repro;
    Shape *shapes;
    Crop crop;
} Edit;

Edit shrinker_edit(Shrinker *shrinker);

// Whether the edited reproducer still fails the same way. If so it is now the best.
bool shrinker_try(Shrinker *shrinker, const Edit *edit);

// The same for the best reproducer as it is, even when it is time to stop.
bool shrinker_repeat(Shrinker *shrinker);

// Makes the original the best reproducer again.
void shrinker_start_over(Shrinker *shrinker);

// Appends the best reproducer as a spec, with the right outputs if they can be given. False unless
// that very text fails the same way.
bool shrinker_write(Shrinker *shrinker, Text *spec);

void shrinker_free(Shrinker *shrinker);

// Makes the best reproducer as small and plain as it can, until `should_stop` says to.
void shrink(Shrinker *shrinker);
