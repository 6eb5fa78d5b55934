// What a case takes of the memory budget, known from its shapes alone.
#pragma once

#include "lane/entry.h"

// About the most bytes that the lane and its workers hold at once, with `entry` beside those of
// `earlier` up to it that are still to run. What a kernel allocates counts only if declared.
// The reference has scratch for each of its `threads`.
double memory_needed(const Bout *bout, const Entry *earlier, const Entry *entry, int threads);

// The part of that which stays while other jobs' kernels run on the same data: these entries'
// outputs, and those of their replays.
double memory_kept(const Case *test_case, const Entry *entries, int count);

// Whether that leaves room to run a failed kernel again, with its first outputs still kept.
bool memory_allows_replay(const Case *test_case);
