#pragma once

#include "lane/entry.h"

// Runs the entries on the data of bout->seed, and sets each one's finding. Gives the inputs' hash.
uint64_t run_trial(Bout *bout, Entry **entries, int count);
