#include "cli/reporting.h"

#include "cli/outputs.h"
#include "reports/stored/reader.h"

typedef struct Format {
    const char *path; // NULL if it is not asked for
    Report *(*open)(Output *output);
    OutputKind kind;
    Output *output;
} Format;

// Those that the flags ask for.
static int list_formats(Session *session, Format **asked) {
    const Flags *flags = &session->flags;
    const Format formats[] = {
        {flags->json,
         json_report_open,
         {"--json", "a JSON report of opspec's", is_json_report, REPORT_START_SIZE}},
        {flags->html,
         html_report_open,
         {"--html", "an HTML report of opspec's", is_html_report, REPORT_START_SIZE}},
        {flags->markdown,
         markdown_report_open,
         {"--markdown", "a Markdown report as opspec left it", is_markdown_report,
          REPORT_START_SIZE}},
        {flags->junit,
         flags->junit_by_case ? junit_case_report_open : junit_report_open,
         {"--junit", "a JUnit report of opspec's", is_junit_report, REPORT_START_SIZE}},
    };
    int count = 0;
    *asked = ARENA_NEW(&session->arena, Format, LENGTH(formats));
    for (const Format *format = formats; format < formats + LENGTH(formats); format++)
        if (format->path)
            (*asked)[count++] = *format;
    return count;
}

void reporting_check_flags(Session *session) {
    Format *formats;
    int count = list_formats(session, &formats);
    for (int i = 0; i < count; i++)
        for (int j = i + 1; j < count; j++)
            if (is_same_file(formats[i].path, formats[j].path, &session->arena))
                diagnose(&session->diagnostics, COMMAND_LINE, "%s and %s name the same file",
                         formats[i].kind.flag, formats[j].kind.flag);
}

static void keep(Reporting *reporting, Report *report) {
    *ARENA_PUSH(&reporting->session->arena, reporting->reports, reporting->report_count) = report;
}

static bool is_merged_from_any(const char *path, const Strings *inputs, Arena *arena) {
    Diagnostics unheard = {0};
    ReportReader *old = report_reader_open(path, &unheard);
    Table names = {0};
    for (int i = 0; old && i < old->heading.merged_from.count; i++)
        *table_place_text(&names, arena, old->heading.merged_from.items[i]) = old;
    bool is_found = false;
    for (int i = 0; i < inputs->count && !is_found; i++) {
        Text stored = {0};
        text_add_visible(&stored, inputs->items[i], strlen(inputs->items[i]));
        is_found = table_find_text(&names, text_finish(&stored, arena));
    }
    report_reader_close(old);
    diagnostics_free(&unheard);
    return is_found;
}

// In `merge --json jobs/*.json`, the shell makes a job's report the output.
static void spare_unmerged(Session *session, const Format *format, const Strings *inputs) {
    Text old = {0};
    output_read_old(format->output, 1, &old);
    if (old.length && !is_merged_from_any(format->path, inputs, &session->arena))
        diagnostic_hint(diagnose(&session->diagnostics, COMMAND_LINE,
                                 "--json would replace %s, which is not an earlier merge of any of "
                                 "these reports",
                                 format->path),
                        "to merge it too, put the output's name after --json; else remove it");
    text_free(&old);
}

bool reporting_open_files(Reporting *reporting) {
    Session *session = reporting->session;
    Format *formats;
    int count = list_formats(session, &formats);
    const Strings *inputs = &reporting->summary.merged_from;
    reporting->console = stdout;
    for (Format *format = formats; format < formats + count; format++) {
        format->output = session_open_output(session, &format->kind, format->path);
        if (format->output && format->open == json_report_open && inputs->count)
            spare_unmerged(session, format, inputs);
        if (strcmp(format->path, "-") == 0)
            reporting->console = stderr;
    }
    for (const Format *format = formats; format < formats + count; format++)
        if (session->diagnostics.raised)
            output_discard(format->output);
        else
            keep(reporting, format->open(format->output));
    return !session->diagnostics.raised;
}

void reporting_open_console(Reporting *reporting, int64_t expected) {
    Verbosity verbosity = reporting->session->flags.verbosity;
    if (verbosity != VERBOSITY_QUIET)
        keep(reporting, timings_report_open(reporting->console));
    keep(reporting, console_report_open(reporting->console, verbosity, expected));
}

void reporting_add(Reporting *reporting, const Result *result) {
    summary_add(&reporting->summary, result);
    for (int i = 0; i < reporting->report_count; i++)
        reporting->reports[i]->add(reporting->reports[i], result);
}

void reporting_tick(Reporting *reporting) {
    for (int i = 0; i < reporting->report_count; i++)
        if (reporting->reports[i]->tick)
            reporting->reports[i]->tick(reporting->reports[i]);
}

ExitCode exit_code_of(Verdict verdict) {
    if (verdict == VERDICT_PASSED)
        return EXIT_PASSED;
    return verdict == VERDICT_NOT_CHECKED ? EXIT_NOTHING_CHECKED : EXIT_FAILED;
}

ExitCode reporting_finish(Reporting *reporting) {
    Diagnostics *diagnostics = &reporting->session->diagnostics;
    for (int i = 0; i < reporting->report_count; i++) {
        Text why = {0};
        if (!reporting->reports[i]->finish(reporting->reports[i], &reporting->summary, &why))
            diagnose(diagnostics, COMMAND_LINE, "%s", text_string(&why));
        text_free(&why);
    }
    ExitCode code =
        diagnostics->raised ? EXIT_BAD_INPUT : exit_code_of(verdict_of(&reporting->summary));
    summary_free(&reporting->summary);
    return code;
}
