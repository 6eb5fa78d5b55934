#pragma once

#include "shrink/draft.h"

typedef enum Detail {
    DETAIL_OUTLINE, // without the inputs' values, for a try whose data are handed over as they are
    DETAIL_FULL,
} Detail;

// Appends the draft as a spec. `shapes` has one for each tensor, to write in place of its own.
void draft_write(const Draft *draft, const Shape *shapes, Detail detail, Text *out);
