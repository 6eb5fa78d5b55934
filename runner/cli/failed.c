#include "cli/failed.h"

#include <inttypes.h>

#include "reports/stored/reader.h"
#include "result/id.h"

typedef struct Selection {
    bool has_paths;
    Strings impls; // of the selected failures
} Selection;

static void select_failure(Session *session, Selection *selection, const Result *failure) {
    PlanRequest *request = &session->flags.request;
    Arena *arena = &session->arena;
    const char *encoded = strrchr(failure->id, '@') + 1;
    const char *impl = id_decode(encoded, strlen(encoded), arena);
    // An id would bring its implementation in, whatever --impl says.
    if (request->impls.count && !strings_have(&request->impls, impl))
        return;
    if (!strings_have(&selection->impls, impl)) {
        if (!roster_find(&session->roster, impl))
            diagnostic_hint(diagnose(&session->diagnostics, COMMAND_LINE,
                                     "%s has failures on \"%s\", which is no implementation here",
                                     session->flags.failed, impl),
                            "repeat that run's --plugin, or choose others with --impl");
        strings_add(&selection->impls, arena, impl);
    }
    *table_place_text(request->only, arena, failure->id) =
        arena_copy(arena, &failure->seed, sizeof failure->seed);
    if (!selection->has_paths)
        strings_add(&request->targets, arena, arena_string(arena, failure->id));
}

bool session_select_failed(Session *session) {
    Flags *flags = &session->flags;
    Diagnostics *diagnostics = &session->diagnostics;
    ReportReader *reader = report_reader_open(flags->failed, diagnostics);
    if (!reader)
        return false;
    if (!flags->has_seed)
        flags->seed = reader->heading.seed;
    flags->request.only = ARENA_NEW(&session->arena, Table, 1);
    Selection selection = {.has_paths = flags->request.targets.count > 0};
    for (const Result *result; !diagnostics->raised && (result = report_reader_next(reader));)
        if (status_is_failure(result->status))
            select_failure(session, &selection, result);
    const char *gaps = report_reader_gaps(reader, &session->arena);
    bool has_failures = counts_failed(&reader->found.counts) > 0;
    report_reader_close(reader);
    if (diagnostics->raised)
        return false;
    // The specs' own lists may lack those that the first run's --impl brought in.
    if (selection.has_paths && !flags->request.impls.count)
        flags->request.impls = selection.impls;
    if (gaps)
        diagnose_warning(diagnostics, COMMAND_LINE, "%s, so more may fail than is selected", gaps);
    else if (!has_failures)
        diagnose_warning(diagnostics, COMMAND_LINE, "nothing failed in %s", flags->failed);
    return true;
}

void session_warn_of_unselected(Session *session, int64_t result_count) {
    const Flags *flags = &session->flags;
    if (!flags->failed || flags->request.shard.count)
        return;
    int64_t unselected = (int64_t)flags->request.only->count - result_count;
    if (unselected > 0)
        diagnose_warning(&session->diagnostics, COMMAND_LINE,
                         "these paths and flags leave out %" PRId64 " of the failures in %s",
                         unselected, flags->failed);
}

static uint64_t seed_of(const Flags *flags, const Job *job, int impl, Arena *arena) {
    const char *id = job_result_id(job, job->impls[impl], arena);
    return *(const uint64_t *)table_find_text(flags->request.only, id);
}

Job job_take_by_seed(const Session *session, Job *rest, LaneConfig *config, Arena *arena) {
    const Flags *flags = &session->flags;
    Job part = *rest;
    if (flags->failed && !flags->has_seed) {
        config->seed = seed_of(flags, rest, 0, arena);
        part.impl_count = 1;
        while (part.impl_count < rest->impl_count &&
               seed_of(flags, rest, part.impl_count, arena) == config->seed)
            part.impl_count++;
    }
    rest->impls += part.impl_count;
    rest->impl_count -= part.impl_count;
    return part;
}

Result *lane_run_by_seed(const Session *session, Lane *lane, const Job *job, Arena *arena) {
    Result *results = NULL;
    for (Job rest = *job; rest.impl_count;) {
        int done = job->impl_count - rest.impl_count;
        Job part = job_take_by_seed(session, &rest, &lane->config, arena);
        Result *more = lane_run(lane, &part, arena);
        if (part.impl_count == job->impl_count)
            return more;
        results = results ? results : ARENA_NEW(arena, Result, job->impl_count);
        memcpy(results + done, more, (size_t)part.impl_count * sizeof *more);
    }
    return results;
}
