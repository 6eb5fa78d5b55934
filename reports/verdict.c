#include "reports/verdict.h"

Verdict verdict_without_failures(const Summary *summary) {
    if (!summary->complete)
        return VERDICT_INCOMPLETE;
    return summary_checked_enough(summary) ? VERDICT_PASSED : VERDICT_NOT_CHECKED;
}

Verdict verdict_of(const Summary *summary) {
    return counts_failed(&summary->counts) ? VERDICT_FAILED : verdict_without_failures(summary);
}

const char *verdict_name(Verdict verdict) {
    static const char *const names[] = {[VERDICT_PASSED] = "PASSED",
                                        [VERDICT_FAILED] = "FAILED",
                                        [VERDICT_INCOMPLETE] = "INCOMPLETE",
                                        [VERDICT_NOT_CHECKED] = "NOT CHECKED"};
    return names[verdict];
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
