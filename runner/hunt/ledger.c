#include "hunt/ledger.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/files.h"
#include "reports/output.h"

enum { TELLING_TRAITS = (1 << TRAIT_ATTR) - 1 };

Ledger *ledger_open(int lane_count) {
    size_t size = sizeof(Ledger) + (size_t)lane_count * sizeof(LaneNote);
    Ledger *ledger = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (ledger == MAP_FAILED)
        out_of_memory();
    return ledger;
}

void ledger_count(Ledger *ledger, Fate fate, unsigned traits, int64_t longest_axis) {
    ledger->fates[fate]++;
    if (fate != FATE_PASSED && fate != FATE_FAILED)
        return;
    for (Trait trait = 0; trait < TRAIT_COUNT; trait++)
        ledger->judged_with[trait] += traits >> trait & 1;
    int64_t seen = ledger->longest_axis;
    while (seen < longest_axis &&
           !atomic_compare_exchange_weak(&ledger->longest_axis, &seen, longest_axis))
        continue;
}

int64_t ledger_total(const Ledger *ledger) {
    int64_t total = 0;
    for (Fate fate = 0; fate < FATE_COUNT; fate++)
        total += ledger->fates[fate];
    return total;
}

static void lock(Ledger *ledger) {
    while (atomic_flag_test_and_set(&ledger->lock))
        sched_yield();
}

static bool explains(Symptom known, Symptom seen) {
    unsigned needed = known.traits & TELLING_TRAITS;
    return known.subject == seen.subject && !(needed & ~seen.traits) &&
           (known.gist == seen.gist || (needed && known.is_wild && seen.is_wild));
}

static bool is_known(const Ledger *ledger, const Finding *but, Symptom symptom) {
    for (const Finding *each = ledger->findings; each < ledger->findings + ledger->finding_count;
         each++)
        if (each != but && !each->is_dropped && explains(each->symptom, symptom))
            return true;
    return false;
}

bool ledger_knows(Ledger *ledger, Symptom symptom) {
    lock(ledger);
    bool knows = is_known(ledger, NULL, symptom);
    atomic_flag_clear(&ledger->lock);
    return knows;
}

Finding *ledger_claim(Ledger *ledger, Symptom symptom) {
    lock(ledger);
    Finding *finding = NULL;
    if (ledger->finding_count == MOST_FINDINGS) {
        ledger->is_over = true;
    } else if (!is_known(ledger, NULL, symptom)) {
        finding = &ledger->findings[ledger->finding_count++];
        *finding = (Finding){symptom};
    }
    atomic_flag_clear(&ledger->lock);
    return finding;
}

static void drop(Finding *finding) {
    finding->is_dropped = true;
    if (finding->is_saved)
        unlink(finding->path);
    finding->is_saved = false;
}

bool ledger_revise(Ledger *ledger, Finding *finding, unsigned traits) {
    lock(ledger);
    finding->symptom.traits = traits;
    if (is_known(ledger, finding, finding->symptom))
        drop(finding);
    atomic_flag_clear(&ledger->lock);
    return !finding->is_dropped;
}

static bool reserve_name(char path[PATH_MAX], const char *folder, const char *stem) {
    for (int number = 1; make_folders(folder); number++) {
        char suffix[16] = "";
        if (number > 1)
            snprintf(suffix, sizeof suffix, "-%d", number);
        errno = ENAMETOOLONG;
        if (snprintf(path, PATH_MAX, "%s/%.200s%s.yaml", folder, stem, suffix) >= PATH_MAX)
            return false;
        int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file >= 0)
            return close(file) == 0;
        if (errno != EEXIST)
            return false;
    }
    return false;
}

void ledger_save(Ledger *ledger, Finding *finding, const char *folder, const char *stem,
                 const Text *spec) {
    Text why = {0};
    bool has_name = finding->is_saved || reserve_name(finding->path, folder, stem);
    Output *output = has_name ? output_open(finding->path, &why) : NULL;
    if (output)
        output_write(output, spec);
    if (output && output_finish(output, &why)) {
        finding->is_saved = true;
    } else {
        ledger->save_error = errno ? errno : EIO;
        ledger->is_over = true;
    }
    text_free(&why);
}

int ledger_saved(const Ledger *ledger) {
    int count = 0;
    for (int i = 0; i < ledger->finding_count; i++)
        count += ledger->findings[i].is_saved;
    return count;
}

void ledger_describe(const Ledger *ledger, Text *out) {
    static const char *const fates[] = {"passed",   "failed",  "under a rule",     "weak",
                                        "declined", "invalid", "too large or slow"};
    static const char *const traits[] = {"an empty axis",
                                         "a long axis",
                                         "another layout",
                                         "offsets past 2^31",
                                         "in-place or added outputs",
                                         "earlier calls",
                                         "other attributes",
                                         "other data",
                                         "several threads"};
    text_format(out, "  %" PRId64 " cases", ledger_total(ledger));
    for (int fate = 0, listed = 0; fate < FATE_COUNT; fate++)
        if (ledger->fates[fate])
            text_format(out, "%s %" PRId64 " %s", listed++ ? "," : ":", ledger->fates[fate],
                        fates[fate]);
    text_add(out, "\n");
    for (Trait trait = 0; trait < TRAIT_COUNT; trait++) {
        text_format(out, "  %8" PRId64 " judged with %s", ledger->judged_with[trait],
                    traits[trait]);
        if (trait == TRAIT_LONG && ledger->judged_with[trait])
            text_format(out, ", up to %" PRId64, ledger->longest_axis);
        text_add(out, "\n");
    }
}
