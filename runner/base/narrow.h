// Finds which items of a list a failure needs.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef bool StillFails(void *context, const int64_t *items, int count);

// Leaves as few items as it can, in their order, and gives their number. That is -1 if not even all
// of them make it fail. The caller has seen it pass with none.
int narrow_items(int64_t *items, int count, StillFails *fails, void *context);
