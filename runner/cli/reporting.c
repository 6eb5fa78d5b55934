#include "cli/reporting.h"

#include <libgen.h>
#include <stdlib.h>

typedef struct Format {
    const char *flag;
    const char *path; // NULL if it is not asked for
    Report *(*open)(Output *output);
} Format;

// Those that the flags ask for.
static int list_formats(Session *session, Format **asked) {
    const Flags *flags = &session->flags;
    const Format formats[] = {
        {"--json", flags->json, json_report_open},
        {"--html", flags->html, html_report_open},
        {"--markdown", flags->markdown, markdown_report_open},
        {"--junit", flags->junit,
         flags->junit_by_case ? junit_case_report_open : junit_report_open},
    };
    int count = 0;
    *asked = ARENA_NEW(&session->arena, Format, LENGTH(formats));
    for (const Format *format = formats; format < formats + LENGTH(formats); format++)
        if (format->path)
            (*asked)[count++] = *format;
    return count;
}

// One spelling for a file, which need not exist yet.
static const char *resolved(const char *path, Arena *arena) {
    char *real = realpath(path, NULL);
    const char *found = arena_string(arena, real);
    free(real);
    const char *folder = dirname(arena_string(arena, path));
    if (found || strcmp(folder, path) == 0)
        return found ? found : path;
    return arena_format(arena, "%s/%s", resolved(folder, arena),
                        basename(arena_string(arena, path)));
}

// Two streams may well lead to one terminal or log, where neither replaces the other.
static const char *identity(const char *path, Arena *arena) {
    bool is_stream = strncmp(path, "/dev/", 5) == 0 || strncmp(path, "/proc/", 6) == 0;
    return is_stream ? path : resolved(path, arena);
}

static bool is_same_file(const char *a, const char *b, Arena *arena) {
    return strcmp(identity(a, arena), identity(b, arena)) == 0;
}

void reporting_check_flags(Session *session) {
    Format *formats;
    int count = list_formats(session, &formats);
    for (int i = 0; i < count; i++)
        for (int j = i + 1; j < count; j++)
            if (is_same_file(formats[i].path, formats[j].path, &session->arena))
                diagnose(&session->diagnostics, COMMAND_LINE, "%s and %s name the same file",
                         formats[i].flag, formats[j].flag);
}

void reporting_check_inputs(Session *session, const Strings *inputs) {
    Format *formats;
    int count = list_formats(session, &formats);
    for (int i = 0; i < count; i++)
        for (int j = 0; j < inputs->count; j++)
            if (is_same_file(formats[i].path, inputs->items[j], &session->arena))
                diagnose(&session->diagnostics, COMMAND_LINE,
                         "%s names %s, which is also to be read", formats[i].flag,
                         inputs->items[j]);
}

static void keep(Reporting *reporting, Report *report) {
    *ARENA_PUSH(&reporting->session->arena, reporting->reports, reporting->report_count) = report;
}

void reporting_open_files(Reporting *reporting) {
    Format *formats;
    int count = list_formats(reporting->session, &formats);
    for (const Format *format = formats; format < formats + count; format++) {
        Text why = {0};
        Output *output = output_open(format->path, &why);
        if (output)
            keep(reporting, format->open(output));
        else
            diagnose(&reporting->session->diagnostics, COMMAND_LINE, "%s", text_string(&why));
        text_free(&why);
    }
}

void reporting_open_console(Reporting *reporting, int64_t expected) {
    Verbosity verbosity = reporting->session->flags.verbosity;
    if (verbosity != VERBOSITY_QUIET)
        keep(reporting, timings_report_open(stdout));
    keep(reporting, console_report_open(stdout, verbosity, expected));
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
