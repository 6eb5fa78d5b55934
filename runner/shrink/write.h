#pragma once

#include "shrink/repro.h"

typedef enum Detail {
    DETAIL_OUTLINE, // without the inputs' values, for a try whose data are handed over as they are
    DETAIL_FULL,
} Detail;

// Appends the reproducer as a spec's last document. `shapes` has one for each tensor, to write in
// place of its own.
void repro_write(const Repro *repro, const Shape *shapes, Detail detail, Text *out);
