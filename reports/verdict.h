// What a whole run comes to, in the words that every report uses.
#pragma once

#include "result/summary.h"

typedef enum Verdict {
    VERDICT_PASSED, // a whole run that checked what it had to, and found nothing wrong
    VERDICT_FAILED,
    VERDICT_INCOMPLETE,
    VERDICT_NOT_CHECKED,
} Verdict;

Verdict verdict_of(const Summary *summary);
Verdict verdict_without_failures(const Summary *summary); // as if they had been passes

// "PASSED", "FAILED", "INCOMPLETE" or "NOT CHECKED".
const char *verdict_name(Verdict verdict);

// Why the results do not tell the whole story, or nothing if they do. Names are not made safe.
void verdict_add_caveats(Text *text, const Summary *summary);

// Names those of the implementations that checked nothing. False if there are none.
bool verdict_add_unchecked(Text *text, const Summary *summary, const Strings *names);
