#include "lane/admit.h"

#include "lane/explain.h"
#include "lane/memory.h"

static void refuse_for_size(const Bout *bout, Entry *entry, double memory, bool is_alone) {
    Text why = {0};
    text_add(&why, "it needs about ");
    text_add_byte_size(&why, memory);
    text_add(&why, is_alone ? "" : " with the implementations before it");
    text_add(&why, ", and all cases together may have ");
    text_add_byte_size(&why, bout->lane->config.max_memory);
    entry->finding = finding_of(bout, REASON_TOO_LARGE, "%s (see --max-memory)", why.data);
    text_free(&why);
    entry_decide(entry);
}

// Admits as many entries as fit the whole budget, and gives the bytes that they need together.
static double admit_all(Bout *bout, Entry *entries, int count) {
    double needed = 0;
    for (Entry *entry = entries; entry < entries + count; entry++) {
        entry_admit(bout, entry);
        if (entry->is_decided)
            continue;
        double memory = memory_needed(bout, entries, entry, 1);
        if (memory > bout->lane->config.max_memory)
            refuse_for_size(bout, entry, memory, needed == 0);
        else
            needed = memory;
    }
    return needed;
}

// What is admitted and explained is settled for one thread, so as not to depend on the machine.
Claim admit_entries(Bout *bout, Entry *entries, int count) {
    double budget = bout->lane->config.max_memory;
    Claim claim = {admit_all(bout, entries, count), .threads = bout->lane->config.cores};
    if (claim.bytes == 0)
        return claim;
    claim.spare = explain_memory(bout, budget - claim.bytes);
    for (;; claim.threads--) {
        claim.bytes = memory_needed(bout, entries, &entries[count - 1], claim.threads);
        if (claim.bytes + claim.spare <= budget || claim.threads == 1)
            return claim;
    }
}
