#include "hunt/hunt.h"

#include <errno.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/process.h"
#include "cli/lanes.h"
#include "cli/run.h"

enum { DEFAULT_SECONDS = 60, DEFAULT_SHRINKING_SECONDS = 20, SECONDS_A_LINE = 30 };

typedef struct Progress {
    Hunt hunt;
    bool is_quiet, is_on_terminal;
    double next_shown;
} Progress;

static const char *folder_of(const Flags *flags) {
    return flags->output ? flags->output : "findings";
}

// A log gets a line now and then, and a terminal one that it keeps up to date.
static bool watch(Hunt *hunt) {
    Progress *progress = (Progress *)hunt;
    double now = clock_now();
    if (!progress->is_quiet && now > progress->next_shown) {
        fprintf(stderr, "%shunting: %lld cases, %d found, %.0f s left%s",
                progress->is_on_terminal ? "\r\033[K" : "", (long long)cases_counted(hunt->shared),
                findings_saved(hunt->shared), MAX(hunt->deadline - now, 0),
                progress->is_on_terminal ? "" : "\n");
        progress->next_shown = now + (progress->is_on_terminal ? 0.1 : SECONDS_A_LINE);
    }
    return interruption();
}

static void add_result(void *reporting, const Result *result) {
    reporting_add(reporting, result);
}

static void report_findings(Reporting *reporting, const Hunt *hunt, double seconds) {
    Session *session = reporting->session;
    const SharedState *shared = hunt->shared;
    for (const Finding *each = shared->findings; each < shared->findings + shared->finding_count;
         each++)
        if (each->is_saved && !hunt_result(hunt, each, add_result, reporting))
            diagnose(&session->diagnostics, COMMAND_LINE,
                     "cannot read %s again, which the hunt wrote", each->path);
    if (shared->save_error)
        diagnose(&session->diagnostics, COMMAND_LINE,
                 "the hunt found a fault, but cannot write it into %s: %s", hunt->folder,
                 strerror(shared->save_error));
    if (shared->save_error)
        reporting->summary.lapse = "the hunt found a fault that it could not save";
    if (shared->lost_status) {
        Text why = {0};
        text_add(&why, "a process of the hunt ");
        describe_exit(shared->lost_status, &why);
        reporting->summary.lapse = text_finish(&why, &session->arena);
    }
    if (!shared->outcomes[OUTCOME_PASSED] && !shared->outcomes[OUTCOME_FAILED] &&
        !reporting->summary.lapse)
        reporting->summary.lapse = "the hunt judged no generated case";
    if (session->flags.verbosity == VERBOSITY_QUIET)
        return;
    Text text = {0};
    int count = findings_saved(shared);
    text_format(&text, "\nhunted for %.0f s, and found %d fault%s\n", seconds, count,
                count == 1 ? "" : "s");
    describe_coverage(shared, &text);
    fputs(text.data, reporting->console);
    text_free(&text);
}

// Cases are generated only from written ones that pass.
static void hunt_after_run(Reporting *reporting, Lane *lane) {
    Session *session = reporting->session;
    const Flags *flags = &session->flags;
    const Counts *counts = &reporting->summary.counts;
    if (!counts->by_status[STATUS_PASS] || (flags->fail_fast && counts_failed(counts)) ||
        interruption())
        return;
    Progress progress = {
        {.plan = session->plan,
         .request = {.known_impls = &session->known_impls, .rule_files = flags->request.rule_files},
         .lane = lane,
         .lane_count = lanes_asked_for(session),
         .seconds = flags->duration > 0 ? flags->duration : DEFAULT_SECONDS,
         .shrinking_seconds = flags->budget > 0 ? flags->budget : DEFAULT_SHRINKING_SECONDS,
         .stops_at_first = flags->fail_fast,
         .folder = folder_of(flags),
         .watch = watch},
        .is_quiet = flags->verbosity == VERBOSITY_QUIET,
        .is_on_terminal = isatty(STDERR_FILENO)};
    Hunt *hunt = &progress.hunt;
    if (!configure_lane(session, hunt->lane_count, lane))
        return;
    lane->workers.threads = threads_of_a_lane(1); // as a spec that is run alone gets
    hunt->shared = shared_state_open(hunt->lane_count);
    fflush(reporting->console);
    double start = clock_now();
    progress.next_shown = progress.is_on_terminal ? start : start + SECONDS_A_LINE;
    if (!hunt_run(hunt))
        diagnose(&session->diagnostics, COMMAND_LINE, "cannot start a process: %s",
                 strerror(errno));
    fputs(progress.is_on_terminal && !progress.is_quiet ? "\r\033[K" : "", stderr);
    report_findings(reporting, hunt, clock_now() - start);
}

// The folder is made only for a fault, so this asks the nearest one that exists. Gives an errno.
static int check_writable(const char *folder, Arena *arena) {
    char *path = arena_format(arena, "%s/.", folder);
    while (access(path, W_OK | X_OK) != 0) {
        if (errno != ENOENT || strcmp(path, ".") == 0)
            return errno;
        path = dirname(path);
    }
    return 0;
}

int command_hunt(Session *session) {
    const char *folder = folder_of(&session->flags);
    struct stat status;
    bool is_file =
        strcmp(folder, "-") == 0 || (stat(folder, &status) == 0 && !S_ISDIR(status.st_mode));
    int error = is_file ? ENOTDIR : check_writable(folder, &session->arena);
    if (error) {
        diagnostic_hint(diagnose(&session->diagnostics, COMMAND_LINE, "cannot write into %s: %s",
                                 folder, strerror(error)),
                        "-o names the folder that gets a spec for each fault");
        return EXIT_BAD_INPUT;
    }
    return run_specs(session, hunt_after_run);
}
