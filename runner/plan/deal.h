// Which jobs belong to the shard that --shard asks for. Jobs are dealt as they are selected, so
// whatever is excluded or filtered out cannot upset the balance.
#pragma once

#include "base/bitset.h"
#include "plan/plan.h"

typedef struct Deal {
    Shard shard;
    int64_t dealt;        // to any shard
    Bitset *is_own;       // a bit for each job of the plan
    const Source *source; // of the latest job
} Deal;

// For a plan of `size` jobs, whose selected ones must then all be dealt, in order.
Deal deal_start(const PlanRequest *request, int64_t size, Arena *arena);
void deal_job(Deal *deal, int64_t number, const Job *job);

// Makes a file's text part of the plan's hash.
void deal_hash_source(Deal *deal, const Source *source);

// True of every job if there are no shards.
bool deal_has(const Deal *deal, int64_t number);
