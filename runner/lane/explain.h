#pragma once

#include "lane/entry.h"

// The most bytes, not above `room`, that explaining one of the case's outputs takes.
double explain_memory(const Bout *bout, double room);

// Adds to a failed trial's message which data found it, what its pattern suggests, and where its
// tensors were dumped. The trial's data must still be there.
void explain_failure(Bout *bout, Entry *entry);
