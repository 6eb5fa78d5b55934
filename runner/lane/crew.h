// A lane's workers: one for each implementation and set of process-wide options.
#pragma once

#include "lane/remote.h"

enum { CREW_SIZE = 24 };

typedef struct CrewMember {
    Remote remote;
    Text key; // its process-wide options, spelt out
    int64_t last_used;
} CrewMember;

// Starts as {.threads = ...}.
typedef struct Crew {
    int64_t threads; // for workers whose options give none
    CrewMember members[CREW_SIZE];
    int64_t uses;
} Crew;

// The worker for these options, running if it can be. One that could not start is not tried again.
// It lasts until the next call, which may give its place to another.
Remote *crew_worker(Crew *crew, const Implementation *implementation, const Attr *options,
                    Arena *arena);

// Sends a signal to every running worker but one.
void crew_signal_others(const Crew *crew, const Remote *spared, int number);

void crew_free(Crew *crew);
