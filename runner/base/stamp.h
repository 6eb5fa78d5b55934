// A file's last line, with a hash of the rest. A file that someone has edited since is theirs.
#pragma once

#include <stdbool.h>

#include "base/text.h"

// What stands before and after the hash.
typedef struct Stamp {
    const char *start, *end;
} Stamp;

void stamp_add(Text *text, Stamp stamp);
bool stamp_holds(const Text *text, Stamp stamp); // `text` is not empty
