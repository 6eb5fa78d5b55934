#include "result/summary.h"

#include <string.h>

void counts_add(Counts *counts, const Result *result) {
    counts->by_status[result->status]++;
    if (result->status != STATUS_XFAIL)
        counts->by_reason[result->reason]++;
}

ImplSummary *summary_find(const Summary *summary, const char *name) {
    for (int i = 0; i < summary->impl_count; i++)
        if (strcmp(summary->impls[i].name, name) == 0)
            return &summary->impls[i];
    return NULL;
}

static void keep_first(const char **kept, const char *text, Arena *arena) {
    if (!*kept)
        *kept = arena_string(arena, text);
}

void summary_add(Summary *summary, const Result *result) {
    Arena *arena = &summary->arena;
    ImplSummary *impl = summary_find(summary, result->impl);
    if (!impl) {
        impl = ARENA_PUSH(arena, summary->impls, summary->impl_count);
        *impl = (ImplSummary){.name = arena_string(arena, result->impl)};
    }
    // In a merge, a card's results must not lend its name to an emulator's.
    impl->emulated |= result->emulated;
    keep_first(&impl->version, result->version, arena);
    keep_first(&impl->hardware, result->hardware, arena);
    if (result->reason == REASON_UNAVAILABLE)
        keep_first(&impl->unavailable, result->message, arena);
    if (result->reason == REASON_UNSUPPORTED)
        keep_first(&impl->unsupported, result->message, arena);
    if (result->reason == REASON_TOO_LARGE)
        keep_first(&impl->too_large, result->message, arena);
    counts_add(&summary->counts, result);
    counts_add(&impl->counts, result);
}

void summary_free(Summary *summary) {
    arena_free(&summary->arena);
}

int64_t counts_total(const Counts *counts) {
    int64_t total = 0;
    for (int status = 0; status < STATUS_COUNT; status++)
        total += counts->by_status[status];
    return total;
}

int64_t counts_failed(const Counts *counts) {
    return counts->by_status[STATUS_FAIL] + counts->by_status[STATUS_ERROR];
}

int64_t counts_checked(const Counts *counts) {
    return counts_total(counts) - counts->by_status[STATUS_SKIP];
}

bool summary_checked_on(const Summary *summary, const char *name) {
    const ImplSummary *impl = summary_find(summary, name);
    return impl && counts_checked(&impl->counts) > 0;
}

bool summary_checked_enough(const Summary *summary) {
    for (int i = 0; i < summary->required.count; i++)
        if (!summary_checked_on(summary, summary->required.items[i]))
            return false;
    return counts_checked(&summary->counts) > 0;
}
