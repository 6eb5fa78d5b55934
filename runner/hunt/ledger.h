// What the lanes of a hunt share, in memory that they all map.
#pragma once

#include <limits.h>
#include <stdatomic.h>

#include "operator/implementation.h"
#include "result/result.h"

// What a generated case has that a plain one lacks.
typedef enum Trait {
    TRAIT_EMPTY,
    TRAIT_LONG,
    TRAIT_LAYOUT,
    TRAIT_FAR,
    TRAIT_WRITE_MODE,
    TRAIT_EARLIER_CALL,
    // These do not tell one fault from another.
    TRAIT_ATTR,
    TRAIT_DATA,
    TRAIT_THREADS,
    TRAIT_COUNT,
} Trait;

enum { LONG_AXIS = 1 << 12 };

// What became of a generated case.
typedef enum Fate {
    FATE_PASSED,
    FATE_FAILED,
    FATE_KNOWN, // a rule expects its failure, or skips it
    FATE_WEAK,
    FATE_DECLINED,
    FATE_REFUSED, // by the operator or the baseline
    FATE_TOO_LARGE,
    FATE_COUNT,
} Fate;

// What tells one fault from another.
typedef struct Symptom {
    uint64_t subject; // a hash of the operator, its direction and the implementation
    uint64_t gist;    // of the failure's words
    bool is_wild;     // wrong values, damage or a crash, any of which one wrong address can cause
    unsigned traits;  // 1 << Trait, for each
} Symptom;

typedef struct Finding {
    Symptom symptom;
    bool is_saved, is_dropped;
    const Implementation *implementation;
    Reason reason;
    char path[PATH_MAX], message[4096];
} Finding;

enum { MOST_FINDINGS = 500, LONGEST_SPEC = 1 << 16 };

// What a lane is running, in case it dies of it.
typedef struct LaneNote {
    bool is_done;
    const Implementation *implementation;
    char stem[256], spec[LONGEST_SPEC];
} LaneNote;

typedef struct Ledger {
    atomic_bool is_over; // before its time
    _Atomic int64_t next_episode;
    _Atomic int64_t fates[FATE_COUNT];
    _Atomic int64_t judged_with[TRAIT_COUNT];
    _Atomic int64_t longest_axis; // of those judged
    _Atomic int save_error;       // an errno, if a spec could not be written
    int lost_status;              // of a lane that died outside any generated case, or 0

    atomic_flag lock;
    _Atomic int finding_count;
    Finding findings[MOST_FINDINGS];
    LaneNote notes[];
} Ledger;

// It lasts as long as the process.
Ledger *ledger_open(int lane_count);

void ledger_count(Ledger *ledger, Fate fate, unsigned traits, int64_t longest_axis);
int64_t ledger_total(const Ledger *ledger);

// A failure is taken for a known one that has no trait which it lacks, if their words are the same
// or if both are wild and the known one needs some trait.
bool ledger_knows(Ledger *ledger, Symptom symptom);

// A new finding, or NULL if it is known.
Finding *ledger_claim(Ledger *ledger, Symptom symptom);

// After shrinking. False, and the finding is dropped, if it now turns out to be a known one.
bool ledger_revise(Ledger *ledger, Finding *finding, unsigned traits);

// Writes a finding's spec into `folder`, at first under a name that no file there has.
void ledger_save(Ledger *ledger, Finding *finding, const char *folder, const char *stem,
                 const Text *spec);

int ledger_saved(const Ledger *ledger);

// Appends whole lines on what was tried.
void ledger_describe(const Ledger *ledger, Text *out);
