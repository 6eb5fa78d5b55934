#include <inttypes.h>

#include "cli/reporting.h"
#include "reports/stored/changes.h"
#include "reports/terminal.h"
#include "reports/wording.h"

enum { MOST_GROUPS_SHOWN = 10 };

static const struct {
    const char *title, *words;
    Colour colour;
} headings[] = {
    [CHANGE_BROKE] = {"Broke", "broke", COLOUR_RED},
    [CHANGE_STILL_FAILING] = {"Still failing", "still failing", COLOUR_RED},
    [CHANGE_MENDED] = {"Mended", "mended", COLOUR_GREEN},
    [CHANGE_SKIPPED] = {"Newly skipped", "newly skipped", COLOUR_YELLOW},
    [CHANGE_XFAIL] = {"Newly xfail", "newly xfail", COLOUR_YELLOW},
    [CHANGE_WEAK] = {"Newly weak", "newly weak", COLOUR_YELLOW},
    [CHANGE_DRIFTING] = {"Drifting toward the bound", "drifting", COLOUR_YELLOW},
    [CHANGE_GONE] = {"Gone", "gone", COLOUR_YELLOW},
    [CHANGE_CHECKED] = {"Newly checked", "newly checked", COLOUR_GREEN},
    [CHANGE_NEW] = {"New", "new", COLOUR_GREEN},
    [CHANGE_NONE] = {NULL, "unchanged"},
};

static void add_standing(Text *text, Standing standing) {
    text_add(text, standing.is_present ? status_name(standing.status) : "absent");
    if (standing.reason)
        text_format(text, " (%s)", reason_name(standing.reason));
}

static void add_transition(Terminal *terminal, Change change, const ChangeGroup *group) {
    Text *text = &terminal->text;
    if (change == CHANGE_DRIFTING) {
        text_format(text, "%.2f -> %.2f of the tolerance", group->before.worst, group->after.worst);
        return;
    }
    add_standing(text, group->before);
    text_add(text, " -> ");
    add_standing(text, group->after);
    if (group->message) {
        text_add(text, ": ");
        terminal_add_line(terminal, group->message);
    }
}

static void add_group(Terminal *terminal, Change change, const ChangeGroup *group) {
    text_add(&terminal->text, "  ");
    terminal_add_line(terminal, group->id);
    if (group->count > 1)
        text_format(&terminal->text, " and %" PRId64 " more of this case", group->count - 1);
    text_add(&terminal->text, "\n      ");
    add_transition(terminal, change, group);
    if (change == CHANGE_BROKE && group->rerun) {
        text_add(&terminal->text, "\n      rerun: ");
        terminal_add_line(terminal, group->rerun);
    }
    text_add(&terminal->text, "\n");
}

static void print_section(Terminal *terminal, const Changes *changes, Change change) {
    int64_t unshown = changes->of[change].count;
    int groups = changes->of[change].group_count;
    if (!unshown)
        return;
    terminal_add_coloured(terminal, headings[change].colour, headings[change].title);
    text_format(&terminal->text, ": %" PRId64 "\n", unshown);
    for (int i = 0; i < groups && (changes->keeps_apart || i < MOST_GROUPS_SHOWN); i++) {
        add_group(terminal, change, changes->of[change].groups[i]);
        unshown -= changes->of[change].groups[i]->count;
        terminal_print(terminal);
    }
    if (unshown)
        text_format(&terminal->text, "  and %" PRId64 " more, which -v lists\n", unshown);
    text_add(&terminal->text, "\n");
}

static void add_notes(Terminal *terminal, const ReportReader *old, const ReportReader *new,
                      Arena *arena) {
    const char *gaps = report_reader_gaps(old, arena);
    if (gaps)
        terminal_add_block(terminal, 0,
                           arena_format(arena, "note: %s, so not all that is new may be", gaps));
    if (old->heading.seed != new->heading.seed)
        text_format(&terminal->text,
                    "note: the seeds differ (%" PRIu64 " and %" PRIu64 "), and so do the data\n",
                    old->heading.seed, new->heading.seed);
}

static ExitCode add_verdict(Terminal *terminal, const Changes *changes, bool allows_missing) {
    const Summary *summary = &changes->summary;
    Verdict verdict = verdict_without_failures(summary);
    int64_t lost = verdict == VERDICT_PASSED && !allows_missing ? changes->lost : 0;
    if (changes->of[CHANGE_BROKE].count || lost)
        verdict = VERDICT_FAILED;
    if (verdict == VERDICT_PASSED)
        terminal_add_coloured(terminal, COLOUR_GREEN, "NO NEW FAILURES");
    else
        terminal_add_coloured(terminal, COLOUR_RED, verdict_name(verdict));
    text_add(&terminal->text, ": ");
    Text caveats = {0};
    wording_add_caveats(&caveats, summary, verdict, &changes->awaited);
    terminal_add_line(terminal, text_string(&caveats));
    text_free(&caveats);
    if (lost)
        text_format(&terminal->text,
                    "%" PRId64
                    " that passed %s gone, skipped, xfail or weak, which needs --allow-missing; ",
                    lost, lost == 1 ? "is" : "are");
    for (Change change = 0; change <= CHANGE_NONE; change++)
        if (changes->of[change].count || change == CHANGE_NONE)
            text_format(&terminal->text, "%" PRId64 " %s%s", changes->of[change].count,
                        headings[change].words, change == CHANGE_NONE ? "\n" : ", ");
    return exit_code_of(verdict);
}

static int print_changes(Session *session, const Changes *changes, const ReportReader *old,
                         const ReportReader *new) {
    Terminal terminal = terminal_open(stdout);
    if (session->flags.verbosity != VERBOSITY_QUIET) {
        for (Change change = 0; change < CHANGE_NONE; change++)
            print_section(&terminal, changes, change);
        add_notes(&terminal, old, new, &session->arena);
    }
    ExitCode code = add_verdict(&terminal, changes, session->flags.allow_missing);
    terminal_print(&terminal);
    Text why = {0};
    if (!terminal_close(&terminal, &why))
        diagnose(&session->diagnostics, COMMAND_LINE, "%s", text_string(&why));
    text_free(&why);
    return code;
}

int command_diff(Session *session) {
    Diagnostics *diagnostics = &session->diagnostics;
    const char **paths = session->flags.request.targets.items;
    ReportReader *old = report_reader_open(paths[0], diagnostics);
    ReportReader *new = report_reader_open(paths[1], diagnostics);
    Changes changes = {.keeps_apart = session->flags.verbosity == VERBOSITY_VERBOSE};
    if (old && new)
        changes_find(&changes, old, new);
    int code = diagnostics->raised ? EXIT_BAD_INPUT : print_changes(session, &changes, old, new);
    changes_free(&changes);
    report_reader_close(old);
    report_reader_close(new);
    return diagnostics->raised ? EXIT_BAD_INPUT : code;
}
