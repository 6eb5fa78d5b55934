// What the lanes of a hunt share, in memory that they all map.
#pragma once

#include <limits.h>
#include <stdatomic.h>

#include "operator/implementation.h"
#include "result/result.h"

// What a generated case has that a plain one lacks.
typedef enum Feature {
    FEATURE_EMPTY,
    FEATURE_LONG,
    FEATURE_LAYOUT,
    FEATURE_FAR,
    FEATURE_WRITE_MODE,
    FEATURE_EARLIER_CALL,
    // These do not tell one fault from another.
    FEATURE_ATTR,
    FEATURE_DATA,
    FEATURE_THREADS,
    FEATURE_COUNT,
} Feature;

enum { LONG_AXIS = 1 << 12 };

// What became of a generated case.
typedef enum CaseOutcome {
    OUTCOME_PASSED,
    OUTCOME_FAILED,
    OUTCOME_KNOWN, // a rule expects its failure, or skips it
    OUTCOME_WEAK,
    OUTCOME_DECLINED,
    OUTCOME_REFUSED, // by the operator or the baseline
    OUTCOME_TOO_LARGE,
    OUTCOME_COUNT,
} CaseOutcome;

// What tells one fault from another.
typedef struct FaultSignature {
    uint64_t kernel;         // a hash of the operator, its direction and the implementation
    uint64_t message;        // one of failure_gist()
    bool may_be_bad_address; // wrong values, damage and a crash can all come of one
    unsigned features;       // 1 << Feature, for each
} FaultSignature;

typedef struct Finding {
    FaultSignature signature;
    bool is_saved, is_dropped;
    const Implementation *implementation;
    Reason reason;
    char path[PATH_MAX], message[4096];
} Finding;

enum { MOST_FINDINGS = 500, LONGEST_SPEC = 1 << 16 };

// What a lane is running, in case it dies of it.
typedef struct LaneStatus {
    bool is_done;
    const Implementation *implementation;
    char stem[256], spec[LONGEST_SPEC];
} LaneStatus;

typedef struct SharedState {
    atomic_bool is_over; // before its time
    _Atomic int64_t next_sequence;
    _Atomic int64_t outcomes[OUTCOME_COUNT];
    _Atomic int64_t judged_with[FEATURE_COUNT];
    _Atomic int64_t longest_axis; // of those judged
    _Atomic int save_error;       // an errno, if a spec could not be written
    int lost_status;              // of a lane that died outside any generated case, or 0

    atomic_flag lock;
    _Atomic int finding_count;
    Finding findings[MOST_FINDINGS];
    LaneStatus lanes[];
} SharedState;

// It lasts as long as the process.
SharedState *shared_state_open(int lane_count);

void count_case(SharedState *shared, CaseOutcome outcome, unsigned features, int64_t longest_axis);
int64_t cases_counted(const SharedState *shared);

// A failure is taken for a known fault if it has all of that one's features, and their messages are
// alike. If the known one needs some feature, it is enough that both may be from a bad address.
bool fault_is_known(SharedState *shared, FaultSignature signature);

// A new finding, or NULL if it is known.
Finding *finding_claim(SharedState *shared, FaultSignature signature);

// After shrinking. False, and the finding is dropped, if it now turns out to be a known one.
bool finding_revise(SharedState *shared, Finding *finding, unsigned features);

// Writes a finding's spec into `folder`, at first under a name that no file there has.
void finding_save(SharedState *shared, Finding *finding, const char *folder, const char *stem,
                  const Text *spec);

int findings_saved(const SharedState *shared);

// Appends whole lines on what was tried.
void describe_coverage(const SharedState *shared, Text *out);
