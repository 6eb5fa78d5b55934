#include "hunt/shared.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/files.h"
#include "reports/output.h"

enum { DISTINGUISHING_FEATURES = (1 << FEATURE_ATTR) - 1 };

SharedState *shared_state_open(int lane_count) {
    size_t size = sizeof(SharedState) + (size_t)lane_count * sizeof(LaneStatus);
    SharedState *shared =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        out_of_memory();
    return shared;
}

void count_case(SharedState *shared, CaseOutcome outcome, unsigned features, int64_t longest_axis) {
    shared->outcomes[outcome]++;
    if (outcome != OUTCOME_PASSED && outcome != OUTCOME_FAILED)
        return;
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++)
        shared->judged_with[feature] += features >> feature & 1;
    int64_t seen = shared->longest_axis;
    while (seen < longest_axis &&
           !atomic_compare_exchange_weak(&shared->longest_axis, &seen, longest_axis))
        continue;
}

int64_t cases_counted(const SharedState *shared) {
    int64_t total = 0;
    for (CaseOutcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        total += shared->outcomes[outcome];
    return total;
}

static void lock(SharedState *shared) {
    while (atomic_flag_test_and_set(&shared->lock))
        sched_yield();
}

static bool explains(FaultSignature known, FaultSignature seen) {
    unsigned needed = known.features & DISTINGUISHING_FEATURES;
    return known.kernel == seen.kernel && !(needed & ~seen.features) &&
           (known.message == seen.message ||
            (needed && known.may_be_bad_address && seen.may_be_bad_address));
}

static bool is_known(const SharedState *shared, const Finding *but, FaultSignature signature) {
    for (const Finding *each = shared->findings; each < shared->findings + shared->finding_count;
         each++)
        if (each != but && !each->is_dropped && explains(each->signature, signature))
            return true;
    return false;
}

bool fault_is_known(SharedState *shared, FaultSignature signature) {
    lock(shared);
    bool knows = is_known(shared, NULL, signature);
    atomic_flag_clear(&shared->lock);
    return knows;
}

Finding *finding_claim(SharedState *shared, FaultSignature signature) {
    lock(shared);
    Finding *finding = NULL;
    if (shared->finding_count == MOST_FINDINGS) {
        shared->is_over = true;
    } else if (!is_known(shared, NULL, signature)) {
        finding = &shared->findings[shared->finding_count++];
        *finding = (Finding){signature};
    }
    atomic_flag_clear(&shared->lock);
    return finding;
}

static void drop(Finding *finding) {
    finding->is_dropped = true;
    if (finding->is_saved)
        unlink(finding->path);
    finding->is_saved = false;
}

bool finding_revise(SharedState *shared, Finding *finding, unsigned features) {
    lock(shared);
    finding->signature.features = features;
    if (is_known(shared, finding, finding->signature))
        drop(finding);
    atomic_flag_clear(&shared->lock);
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

void finding_save(SharedState *shared, Finding *finding, const char *folder, const char *stem,
                  const Text *spec) {
    Text why = {0};
    bool has_name = finding->is_saved || reserve_name(finding->path, folder, stem);
    Output *output = has_name ? output_open(finding->path, &why) : NULL;
    if (output)
        output_write(output, spec);
    if (output && output_finish(output, &why)) {
        finding->is_saved = true;
    } else {
        shared->save_error = errno ? errno : EIO;
        shared->is_over = true;
    }
    text_free(&why);
}

int findings_saved(const SharedState *shared) {
    int count = 0;
    for (int i = 0; i < shared->finding_count; i++)
        count += shared->findings[i].is_saved;
    return count;
}

void describe_coverage(const SharedState *shared, Text *out) {
    static const char *const outcomes[] = {"passed",   "failed",  "under a rule",     "weak",
                                           "declined", "invalid", "too large or slow"};
    static const char *const features[] = {"an empty axis",
                                           "a long axis",
                                           "another layout",
                                           "offsets past 2^31",
                                           "in-place or added outputs",
                                           "earlier calls",
                                           "other attributes",
                                           "other data",
                                           "several threads"};
    text_format(out, "  %" PRId64 " cases", cases_counted(shared));
    for (int outcome = 0, listed = 0; outcome < OUTCOME_COUNT; outcome++)
        if (shared->outcomes[outcome])
            text_format(out, "%s %" PRId64 " %s", listed++ ? "," : ":", shared->outcomes[outcome],
                        outcomes[outcome]);
    text_add(out, "\n");
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++) {
        text_format(out, "  %8" PRId64 " judged with %s", shared->judged_with[feature],
                    features[feature]);
        if (feature == FEATURE_LONG && shared->judged_with[feature])
            text_format(out, ", up to %" PRId64, shared->longest_axis);
        text_add(out, "\n");
    }
}
