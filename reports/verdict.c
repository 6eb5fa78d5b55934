#include "reports/verdict.h"

#include <inttypes.h>
#include <string.h>

Verdict verdict_without_failures(const Summary *summary) {
    if (!summary->complete)
        return VERDICT_INCOMPLETE;
    Text caveats = {0};
    verdict_add_caveats(&caveats, summary);
    Verdict verdict = caveats.length ? VERDICT_NOT_CHECKED : VERDICT_PASSED;
    text_free(&caveats);
    return verdict;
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

static bool add_too_large(Text *text, const Summary *summary, const Strings *names) {
    for (int i = 0; i < names->count; i++) {
        int64_t count = summary_too_large_for(summary, names->items[i]);
        if (count) {
            text_format(text, "%" PRId64 " %s too large for %s", count,
                        count == 1 ? "case was" : "cases were", names->items[i]);
            return true;
        }
    }
    return false;
}

static bool add_unmet(Text *text, const Summary *summary, const Strings *names, const char *why) {
    bool is_unmet =
        verdict_add_unchecked(text, summary, names) || add_too_large(text, summary, names);
    text_add(text, is_unmet ? why : "");
    return is_unmet;
}

static void add_function(Text *text, const char *plugin, const FunctionSummary *function) {
    const char *why = function->weak ? function->weak : function->skipped;
    text_format(text, "%s of %s was not checked (", function->name, plugin);
    if (why)
        text_format(text, "%s: %.*s)", function->weak ? "weak" : "skipped", (int)strcspn(why, "\n"),
                    why);
    else
        text_add(text, "it passed only on empty tensors)");
}

// One operator that passes must not hide another that was never judged.
static void add_unchecked_functions(Text *text, const Summary *summary) {
    enum { MOST_NAMED = 3 };
    int count = 0;
    for (int i = 0; i < summary->impl_count; i++) {
        const ImplSummary *impl = &summary->impls[i];
        if (!strings_have(&summary->required_plugins, impl->name) &&
            !strings_have(&summary->required, impl->name))
            continue;
        for (int j = 0; j < impl->function_count; j++) {
            if (function_is_checked(impl->functions[j]) || count++ >= MOST_NAMED)
                continue;
            text_add(text, count > 1 ? "; " : "");
            add_function(text, impl->name, impl->functions[j]);
        }
    }
    if (count > MOST_NAMED)
        text_format(text, "; nor were %d more", count - MOST_NAMED);
}

void verdict_add_caveats(Text *text, const Summary *summary) {
    if (!summary->complete) {
        text_add(text, summary->gaps ? summary->gaps : "the run stopped early");
        return;
    }
    const Strings *plugins = summary->shard.count > 1 ? &(Strings){0} : &summary->required_plugins;
    if (add_unmet(text, summary, &summary->required, ", which --require names") ||
        add_unmet(text, summary, plugins, ", which --plugin requires"))
        return;
    if (summary->lapse)
        text_add(text, summary->lapse);
    else if (!counts_checked(&summary->counts))
        text_add(text, "nothing was checked");
    else if (summary->shard.count <= 1)
        add_unchecked_functions(text, summary);
}
