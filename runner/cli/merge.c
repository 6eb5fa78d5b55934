#include <signal.h>
#include <sys/resource.h>

#include "cli/reporting.h"
#include "reports/stored/merge.h"

// Every shard is open at once, and the usual soft limit is 1024 files.
static void allow_many_files(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static bool take_result(void *context, const Result *result) {
    Reporting *reporting = context;
    reporting_add(reporting, result);
    return !reporting->session->diagnostics.raised;
}

static void waive_optional(Summary *summary, const Strings *optional) {
    Strings *names = &summary->required_plugins;
    int kept = 0;
    for (int i = 0; i < names->count; i++)
        if (!strings_have(optional, names->items[i]))
            names->items[kept++] = names->items[i];
    names->count = kept;
}

static int merge_readers(Session *session, ReportReader **readers, int count) {
    Reporting reporting = {.session = session, .summary.required = session->flags.required};
    Summary *summary = &reporting.summary;
    summary->merged_from = session->flags.request.targets;
    int64_t most_results = 0;
    for (int i = 0; i < count; i++)
        most_results += readers[i]->result_count;
    if (!reporting_open_files(&reporting))
        return EXIT_BAD_INPUT;
    // The reports are still wanted when the console's reader has gone.
    signal(SIGPIPE, SIG_IGN);
    reporting_open_console(&reporting, most_results);
    merge_reports(readers, count, take_result, &reporting, summary, &session->arena);
    waive_optional(summary, &session->flags.optional);
    if (session->diagnostics.raised) {
        summary->complete = false;
        summary->gaps = "the merge stopped at an error";
    }
    return reporting_finish(&reporting);
}

int command_merge(Session *session) {
    const Strings *paths = &session->flags.request.targets;
    reporting_check_flags(session);
    allow_many_files();
    ReportReader **readers = ARENA_NEW(&session->arena, ReportReader *, paths->count);
    for (int i = 0; i < paths->count; i++)
        readers[i] = report_reader_open(paths->items[i], &session->diagnostics);
    int code = session->diagnostics.raised ? EXIT_BAD_INPUT
                                           : merge_readers(session, readers, paths->count);
    for (int i = 0; i < paths->count; i++)
        report_reader_close(readers[i]);
    return code;
}
