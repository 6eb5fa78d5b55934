#include "lane/cohort.h"

#include "lane/bout.h"
#include "lane/explain.h"
#include "lane/memory.h"

// Admitted jobs that can run as one bout.
typedef struct Party {
    Case *test_case; // the first one's
    Entry *entries;
    int count;

    // Bytes: the jobs' outputs, the most that any of them needs besides, and those for explaining.
    double kept, besides, spare;
    int threads;    // the most whose scratch fits
    double timeout; // the longest, which is the reference's; 0 if nothing is to run
} Party;

static void refuse_for_size(const Bout *bout, Entry *entry, double memory, bool is_alone) {
    Text why = {0};
    text_add(&why, "it needs about ");
    text_add_byte_size(&why, memory);
    text_add(&why, is_alone ? "" : " with the implementations before it");
    text_add(&why, ", and all cases together may have ");
    text_add_byte_size(&why, bout->lane->config.max_memory);
    entry->finding = finding_of(bout, REASON_TOO_LARGE, "%s (see --max-memory)", why.data);
    text_free(&why);
    entry_decide(entry);
}

// Admits as many entries as fit the whole budget, and gives the bytes that they need together.
static double admit_all(Bout *bout, Entry *entries, int count) {
    double needed = 0;
    for (Entry *entry = entries; entry < entries + count; entry++) {
        entry_admit(bout, entry);
        if (entry->is_decided)
            continue;
        double memory = memory_needed(bout, entries, entry, 1);
        if (memory > bout->lane->config.max_memory)
            refuse_for_size(bout, entry, memory, needed == 0);
        else
            needed = memory;
    }
    return needed;
}

// Lowers the party's threads until it fits in `room`, and gives the bytes that it needs then.
static double fit_threads(const Bout *bout, Party *party, double room) {
    const Entry *last = &party->entries[party->count - 1];
    for (;; party->threads--) {
        double needed = memory_needed(bout, party->entries, last, party->threads);
        if (needed <= room || party->threads == 1)
            return needed;
    }
}

// What is admitted and explained is settled for one thread, so as not to depend on the machine.
static Party admit_job(Bout *bout, Job *job, Entry *entries) {
    bout->test_case = &job->test_case;
    Party party = {bout->test_case, entries, job->impl_count, .threads = bout->lane->config.cores};
    double budget = bout->lane->config.max_memory, needed = admit_all(bout, entries, party.count);
    if (needed > 0) {
        party.spare = explain_memory(bout, budget - needed);
        needed = fit_threads(bout, &party, budget - party.spare);
    }
    party.kept = MIN(memory_kept(party.test_case, entries, party.count), needed);
    party.besides = needed - party.kept;
    for (const Entry *entry = entries; entry < entries + party.count; entry++)
        if (!entry->is_decided)
            party.timeout = MAX(party.timeout, entry_timeout(bout, entry));
    return party;
}

// False unless both fit the budget, and both keep the limits that they would have alone.
static bool join(Party *party, const Party *next, double budget) {
    if (next->timeout > 0) {
        double kept = party->kept + next->kept, besides = MAX(party->besides, next->besides);
        if (next->timeout != party->timeout || next->spare != party->spare ||
            next->threads != party->threads || kept + besides + party->spare > budget)
            return false;
        party->kept = kept;
        party->besides = besides;
    }
    party->count += next->count;
    return true;
}

static void run_party(Bout bout, const Party *party) {
    Budget *budget = &bout.lane->memory;
    bout.test_case = party->test_case;
    bout.spare_memory = party->spare;
    budget_take(budget, party->kept + party->besides, party->spare);
    parallel_limit_threads(party->threads);
    parallel_occupy_core();
    bout_run(&bout, party->entries, party->count);
    parallel_vacate_core();
    budget_give_back(budget);
}

void cohort_run(Bout *bout, Job *jobs, int job_count, Entry *entries) {
    Party party = admit_job(bout, jobs, entries);
    for (Job *job = jobs + 1; job < jobs + job_count; job++) {
        Party next = admit_job(bout, job, party.entries + party.count);
        if (!join(&party, &next, bout->lane->config.max_memory)) {
            run_party(*bout, &party);
            party = next;
        }
    }
    run_party(*bout, &party);
}
