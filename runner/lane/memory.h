// What a case takes of the memory budget, known from its shapes alone.
#pragma once

#include "lane/entry.h"

// About the most bytes that the lane and its workers hold at once, with `entry` beside those of
// `earlier` up to it that are still to run. What a kernel allocates counts only if declared.
// The reference has scratch for each of its `threads`.
double memory_needed(const Bout *bout, const Entry *earlier, const Entry *entry, int threads);

// Whether that leaves room to run a failed kernel again, with its first outputs still kept.
bool memory_allows_replay(const Case *test_case);
