// Each pass tries one kind of edit everywhere. The first two tell whether any was kept.
#pragma once

#include "shrink/attempt.h"

bool drop_parts(Shrinker *shrinker);
bool shrink_sizes(Shrinker *shrinker);
void simplify_values(Shrinker *shrinker);
