#pragma once

#include "lane/entry.h"

// Sets the finding of each entry that has outputs from the current trial. Entries with the same
// precision share one pass of the reference.
void judge_entries(Bout *bout, Entry **entries, int count);
