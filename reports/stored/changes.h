// What differs between two reports, with like changes grouped.
#pragma once

#include "base/table.h"
#include "reports/stored/reader.h"

// In the order in which they are shown.
typedef enum Change {
    CHANGE_BROKE, // a failure that the old report does not have, in a new result too
    CHANGE_STILL_FAILING,
    CHANGE_MENDED,
    CHANGE_SKIPPED,
    CHANGE_XFAIL,
    CHANGE_WEAK,
    CHANGE_DRIFTING,
    CHANGE_GONE,
    CHANGE_CHECKED,
    CHANGE_NEW,
    CHANGE_NONE,
} Change;

// What one report says of an id.
typedef struct Standing {
    bool is_present;
    Status status;
    Reason reason;
    double worst;
} Standing;

// The results of one case and implementation that changed alike, and one of them: the first, or of
// drifting ones the nearest to its bound.
typedef struct ChangeGroup {
    int64_t count;
    const char *id, *message, *rerun; // the last two may be NULL
    Standing before, after;
} ChangeGroup;

// Starts as {0}, or with `keeps_apart`.
typedef struct Changes {
    bool keeps_apart; // each result is a group of its own
    struct {
        int64_t count;
        ChangeGroup **groups;
        int group_count;
    } of[CHANGE_NONE + 1];
    int64_t lost;    // results that passed, and are now gone, skipped, xfail or weak
    Summary summary; // of the new report, which is complete only if it can stand for the old
    Strings awaited; // its plug-ins, and the implementations that the old one checked

    Table groups_by_key;
    Text key;
    Arena arena;
} Changes;

// Memory grows with the old report's ids. What it finds also points into the readers.
void changes_find(Changes *changes, ReportReader *old, ReportReader *new);
void changes_free(Changes *changes);
