// From the targets of a command line to spec files, and to what each id picks in them.
#pragma once

#include "spec/spec.h"

enum { EVERY_COMBINATION = -1 };

// What one id selects of a case.
typedef struct Pick {
    int64_t combination;
    const Implementation *impl; // NULL for those that the case would run anyway
    const char *id;             // as given, for messages
} Pick;

typedef struct Picks {
    Pick *items;
    int count;
} Picks;

typedef struct Target {
    Spec spec;
    bool is_whole; // it was named without an id
    bool is_named; // by its own path, and not only by a folder's
    Table picks;   // from a case's name to its Picks

    // Once the plan is walked: whether any job is selected, and any left out by the flags.
    bool has_selected, has_unselected;
    const Operator *unclaimed; // of its first case that no implementation joins, or NULL
    Position unclaimed_at;
} Target;

// In the order in which they were first named, and each file once.
typedef struct Targets {
    Target **items;
    int count;
    Strings empty_folders; // that were named, and hold no spec
} Targets;

Targets targets_read(Store *store, const Strings *arguments);
