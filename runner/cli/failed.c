#include "cli/failed.h"

#include "reports/reader.h"

static void select_result(Session *session, const Result *result, bool has_paths) {
    PlanRequest *request = &session->flags.request;
    Arena *arena = &session->arena;
    // An id would bring its implementation in, whatever --impl says.
    if (!has_paths && request->impls.count && !strings_have(&request->impls, result->impl))
        return;
    *table_place_text(request->only, arena, result->id) =
        arena_copy(arena, &result->seed, sizeof result->seed);
    if (!has_paths)
        strings_add(&request->targets, arena, arena_string(arena, result->id));
}

static void print_note(const char *note) {
    Text text = {0};
    text_add_visible(&text, note, strlen(note));
    text_defuse(&text);
    fprintf(stderr, "opspec: note: %s\n", text_string(&text));
    text_free(&text);
}

bool session_select_failed(Session *session) {
    Flags *flags = &session->flags;
    Arena *arena = &session->arena;
    ReportReader *reader = report_reader_open(flags->failed, &session->diagnostics);
    if (!reader)
        return false;
    if (!flags->has_seed)
        flags->seed = reader->heading.seed;
    flags->request.only = ARENA_NEW(arena, Table, 1);
    bool has_paths = flags->request.targets.count > 0;
    int64_t failures = 0;
    for (const Result *result; (result = report_reader_next(reader));) {
        if (!status_is_failure(result->status))
            continue;
        failures++;
        select_result(session, result, has_paths);
    }
    const char *gaps = report_reader_gaps(reader, arena);
    report_reader_close(reader);
    if (session->diagnostics.raised)
        return false;
    if (gaps)
        print_note(arena_format(arena, "%s, so more may fail than is selected", gaps));
    else if (!failures)
        print_note(arena_format(arena, "nothing failed in %s", flags->failed));
    return true;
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
