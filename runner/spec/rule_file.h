// --rules: a file of rules that follow those of every case.
#pragma once

#include "spec/store.h"

// Adds them to the store, for the specs that are read afterwards. NULL if it cannot be read.
const Source *rule_file_read(Store *store, const char *path);

// Once all specs are read. An axis that none has may be a slip, or belong to a spec that is left
// out.
void rule_files_warn_of_axes(Store *store);
