#pragma once

#include "lane/entry.h"

// Adds to a failed trial's message which data found it, what its pattern suggests, and where its
// tensors were dumped. The trial's data must still be there.
void explain_failure(Bout *bout, Entry *entry);
