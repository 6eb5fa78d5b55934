// A sequence of generated cases in one new worker. For this folder only.
#pragma once

#include "hunt/hunt.h"
#include "hunt/vary.h"

enum { MOST_STEPS = 100 };

typedef struct CallSequence {
    Hunt *hunt;
    LaneStatus *status;
    Origin origin;
    Mutator mutator;
    Arena arena;

    Edit steps[MOST_STEPS]; // those that have passed, and then the one that is running
    int step_count;
} CallSequence;

static inline bool has_several_threads(const Repro *repro) {
    const Attr *threads = opspec_find(repro->options, "threads");
    return threads && threads->ints && threads->ints[0] > 1;
}

// Runs sequences until the hunt is over.
void run_sequences(Hunt *hunt, LaneStatus *status);

// For the failure of its last step: saves a spec, unless that fault is known.
void triage_failure(CallSequence *sequence, const Result *failure);

// What the spec of a failure is called, without its ending.
const char *finding_stem(const Repro *repro, Reason reason, Arena *arena);
