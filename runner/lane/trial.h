#pragma once

#include "lane/entry.h"

// Runs the entries on bout->data, and sets each one's finding. False if the inputs
// could not be made.
bool run_trial(Bout *bout, Entry **entries, int count);
