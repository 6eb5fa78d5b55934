// Where many answers are right, the baseline's NAME_check judges outputs in place of a comparison.
#pragma once

#include "lane/entry.h"

bool bout_has_referee(const Bout *bout);

// What the check says of the outputs of an entry that has some.
Finding referee_judge(Bout *bout, const Entry *entry);
