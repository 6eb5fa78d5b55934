// One implementation's part in a job, from its settings to its verdict.
#pragma once

#include "judge/check.h"
#include "lane/inputs.h"
#include "lane/lane.h"

// What one trial found. Its strings last as long as the results.
typedef struct Finding {
    Reason reason; // REASON_NONE for a pass
    const char *message;
    double worst;
    const Check *failed; // the first that did, or NULL; lasts as long as the trial's data
    bool is_mistake;     // in the kernel's code, such as an undefined name. No xfail covers it
} Finding;

typedef struct Entry {
    const Implementation *implementation;
    Settings settings;
    Result *result;
    bool is_decided;    // no further seed is to be tried
    const char *spared; // says which further run a known fault has kept it from, or is NULL

    // Of the current trial.
    Exchange exchange;
    Finding finding;
} Entry;

// What the entries of a job share.
typedef struct Bout {
    Lane *lane;
    const Job *job;
    Case *test_case;     // the job's, which holds the data
    Entry *baseline;     // NULL unless it is another implementation than the reference
    Arena *arena;        // lasts as long as the results
    DataSet data;        // of the current trial
    bool is_timed;       // the trial is that of --bench
    int64_t longest_sum; // that the reference has met on this seed
    double spare_memory; // bytes that explaining a failure may borrow
} Bout;

// Finds the entry's settings, and decides it at once if it is not to run.
void entry_admit(Bout *bout, Entry *entry);

// Makes its finding the result's.
void entry_decide(Entry *entry);

// Runs the kernel on the trial's inputs, as often as `repeatable` says. Sets entry->finding, which
// stays a pass if there are outputs to judge or the expected error came.
void entry_execute(Bout *bout, Entry *entry);

// Runs the baseline's NAME_check on the trial's inputs and these outputs.
Exchange entry_check(Bout *bout, const Tensor *outputs);

// Stops the entry's worker, so that the next run gets a new one.
void entry_replace_worker(Bout *bout, const Entry *entry);
bool entry_worker_is_cheap(const Bout *bout, const Entry *entry);

double entry_timeout(const Bout *bout, const Entry *entry);
bool entry_is_xfail(const Entry *entry, Reason reason);

PRINTF_LIKE(3) Finding finding_of(const Bout *bout, Reason reason, const char *format, ...);
void finding_add(const Bout *bout, Finding *finding, const char *line);
