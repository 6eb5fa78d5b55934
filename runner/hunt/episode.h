// A series of generated cases in one new worker. For this folder only.
#pragma once

#include "hunt/hunt.h"
#include "hunt/vary.h"

enum { MOST_STEPS = 100 };

typedef struct Episode {
    Hunt *hunt;
    LaneNote *note;
    Origin origin;
    Varier varier;
    Arena arena;

    Edit steps[MOST_STEPS]; // those that have passed, and then the one that is running
    int step_count;
} Episode;

static inline bool has_several_threads(const Repro *repro) {
    const Attr *threads = opspec_find(repro->options, "threads");
    return threads && threads->ints && threads->ints[0] > 1;
}

// Runs episodes until the hunt is over.
void run_episodes(Hunt *hunt, LaneNote *note);

// For the failure of its last step: saves a spec, unless that fault is known.
void investigate(Episode *episode, const Result *failure);

// What the spec of a failure is called, without its ending.
const char *finding_stem(const Repro *repro, Reason reason, Arena *arena);
