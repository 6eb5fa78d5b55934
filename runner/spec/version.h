// Conditions on a version: "<3.14", ">=2.1, <3", or "3.13" for all that start so.
#pragma once

#include <stdbool.h>

bool version_is_condition(const char *condition);

// Only as many parts are compared as the condition has, so 3.13.4 is "<=3.13".
bool version_matches(const char *version, const char *condition);
