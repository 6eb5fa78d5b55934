// What a whole run comes to, in the words that every report uses.
#pragma once

#include "result/summary.h"

// Only a whole run that checked what it had to, and found nothing wrong.
bool verdict_is_pass(const Summary *summary);

// "PASSED", "FAILED", "INCOMPLETE" or "NOT CHECKED".
const char *verdict_name(const Summary *summary);

// Why the results do not tell the whole story, or nothing if they do. Names are not made safe.
void verdict_add_caveats(Text *text, const Summary *summary);

// Names those of the implementations that checked nothing. False if there are none.
bool verdict_add_unchecked(Text *text, const Summary *summary, const Strings *names);
