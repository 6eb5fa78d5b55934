// --rules: a file of rules that follow those of every case.
#pragma once

#include "spec/store.h"

// Adds them to the store, for the specs that are read afterwards. NULL if it cannot be read.
const Source *rule_file_read(Store *store, const char *path);
