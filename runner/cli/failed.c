// --failed: the failures of an earlier report, each with the seed that it failed on.
#include <inttypes.h>

#include "cli/cli.h"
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
        if (!impl_list_find(&session->known_impls, impl))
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
