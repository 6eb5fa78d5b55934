#include "reports/verdict.h"

bool verdict_is_pass(const Summary *summary) {
    return !counts_failed(&summary->counts) && summary->complete && summary_checked_enough(summary);
}

const char *verdict_name(const Summary *summary) {
    if (verdict_is_pass(summary))
        return "PASSED";
    if (counts_failed(&summary->counts))
        return "FAILED";
    return summary->complete ? "NOT CHECKED" : "INCOMPLETE";
}

bool verdict_add_unchecked(Text *text, const Summary *summary, const Strings *names) {
    int missing = 0;
    for (int i = 0; i < names->count; i++) {
        if (summary_checked_on(summary, names->items[i]))
            continue;
        text_add(text, missing++ ? ", " : "nothing was checked on ");
        text_add(text, names->items[i]);
    }
    return missing > 0;
}

void verdict_add_caveats(Text *text, const Summary *summary) {
    if (!summary->complete) {
        text_add(text, summary->gaps ? summary->gaps : "the run stopped early");
        return;
    }
    if (verdict_add_unchecked(text, summary, &summary->required))
        text_add(text, ", which --require names");
    else if (!counts_checked(&summary->counts))
        text_add(text, "nothing was checked");
}
