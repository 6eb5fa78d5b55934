// What a person reads: each failure as it comes, then a summary.
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "reports/report.h"
#include "reports/terminal.h"
#include "reports/verdict.h"

#define PROGRESS_INTERVAL 0.1
enum { INDENT = 4 };

typedef struct ConsoleReport {
    Report report;
    Terminal terminal;
    Verbosity verbosity;
    int64_t expected, seen, failed;
    double started, progress_drawn;
} ConsoleReport;

static const struct {
    const char *word;
    Colour colour;
} labels[STATUS_COUNT] = {
    [STATUS_PASS] = {"PASS", COLOUR_GREEN},    [STATUS_FAIL] = {"FAIL", COLOUR_RED},
    [STATUS_ERROR] = {"ERROR", COLOUR_RED},    [STATUS_SKIP] = {"SKIP", COLOUR_YELLOW},
    [STATUS_XFAIL] = {"XFAIL", COLOUR_YELLOW},
};

// Starts as a compiler's message does, so that editors can jump to the case.
static void add_heading(Terminal *terminal, const Result *result) {
    terminal_add_line(terminal, result->spec);
    text_format(&terminal->text, ":%d:%d: ", result->line, result->column);
    terminal_add_coloured(terminal, labels[result->status].colour, labels[result->status].word);
    text_add(&terminal->text, " ");
    terminal_add_line(terminal, result->variant);
    text_add(&terminal->text, "@");
    terminal_add_line(terminal, result->impl);
    if (reason_name(result->reason))
        text_format(&terminal->text, " (%s)", reason_name(result->reason));
}

static void add_failure(Terminal *terminal, const Result *result) {
    add_heading(terminal, result);
    text_add(&terminal->text, "\n");
    terminal_add_block(terminal, INDENT, result->message);
    if (result->kernel && result->kernel[0]) {
        text_format(&terminal->text, "%*skernel: ", INDENT, "");
        terminal_add_line(terminal, result->kernel);
        text_add(&terminal->text, "\n");
    }
    if (result->rerun) {
        text_format(&terminal->text, "%*srerun: ", INDENT, "");
        text_add_visible(&terminal->text, result->rerun, strlen(result->rerun));
        text_add(&terminal->text, "\n");
    }
    text_add(&terminal->text, "\n");
}

static void add_brief(Terminal *terminal, const Result *result) {
    add_heading(terminal, result);
    if (result->message) {
        text_add(&terminal->text, ": ");
        terminal_add_line(terminal, result->message);
    } else if (result->status == STATUS_PASS && isfinite(result->worst)) {
        text_format(&terminal->text, ": %.2g of the tolerance", result->worst);
    }
    text_add(&terminal->text, "\n");
}

static void draw_progress(ConsoleReport *console) {
    Terminal *terminal = &console->terminal;
    if (!terminal->interactive || console->verbosity == VERBOSITY_QUIET)
        return;
    double now = clock_now();
    if (terminal->status_shown && now - console->progress_drawn < PROGRESS_INTERVAL)
        return;
    console->progress_drawn = now;
    text_format(&terminal->text, "%" PRId64 " of %" PRId64 " results, %" PRId64 " failed, %.0f s",
                console->seen, console->expected, console->failed, now - console->started);
    terminal_print_status(terminal);
    terminal_flush(terminal);
}

static void console_add(Report *report, const Result *result) {
    ConsoleReport *console = (ConsoleReport *)report;
    bool failed = status_is_failure(result->status);
    console->seen++;
    console->failed += failed;
    if (failed && console->verbosity != VERBOSITY_QUIET) {
        add_failure(&console->terminal, result);
        terminal_print(&console->terminal);
        terminal_flush(&console->terminal);
    } else if (console->verbosity == VERBOSITY_VERBOSE) {
        add_brief(&console->terminal, result);
        terminal_print(&console->terminal);
    }
    draw_progress(console);
}

static void console_tick(Report *report) {
    ConsoleReport *console = (ConsoleReport *)report;
    draw_progress(console);
    terminal_flush(&console->terminal);
}

static void add_reasons(Text *text, const Counts *counts, Status status) {
    int listed = 0;
    for (Reason reason = REASON_NONE + 1; reason < REASON_COUNT; reason++)
        if (reason_status(reason) == status && counts->by_reason[reason])
            text_format(text, "%s%" PRId64 " %s", listed++ ? ", " : " (", counts->by_reason[reason],
                        reason_name(reason));
    if (listed)
        text_add(text, ")");
}

// "12 pass (1 weak), 3 skip (2 unsupported, 1 requested)"
static void add_counts(Text *text, const Counts *counts) {
    int listed = 0;
    for (Status status = 0; status < STATUS_COUNT; status++) {
        if (!counts->by_status[status])
            continue;
        text_format(text, "%s%" PRId64 " %s", listed++ ? ", " : "", counts->by_status[status],
                    status_name(status));
        add_reasons(text, counts, status);
    }
    if (!listed)
        text_add(text, "no results");
}

static void add_implementation(Terminal *terminal, const ImplSummary *impl) {
    terminal_add_line(terminal, impl->name);
    if (impl->version && impl->version[0]) {
        text_add(&terminal->text, " ");
        terminal_add_line(terminal, impl->version);
    }
    if (impl->hardware && impl->hardware[0]) {
        text_add(&terminal->text, " on ");
        terminal_add_line(terminal, impl->hardware);
    }
    text_add(&terminal->text, impl->emulated ? " (emulated): " : ": ");
    add_counts(&terminal->text, &impl->counts);
    text_add(&terminal->text, "\n");
    terminal_add_block(terminal, INDENT, impl->unavailable);
    if (!counts_checked(&impl->counts))
        terminal_add_block(terminal, INDENT, impl->unsupported);
}

static void add_verdict(Terminal *terminal, const Summary *summary) {
    terminal_add_coloured(terminal, verdict_is_pass(summary) ? COLOUR_GREEN : COLOUR_RED,
                          verdict_name(summary));
    text_add(&terminal->text, ": ");
    Text caveats = {0};
    verdict_add_caveats(&caveats, summary);
    // The built-in implementations' passes would otherwise read as the plug-in's.
    if (verdict_is_pass(summary))
        verdict_add_unchecked(&caveats, summary, &summary->plugins);
    if (caveats.length) {
        terminal_add_line(terminal, text_string(&caveats));
        text_add(&terminal->text, "; ");
    }
    text_free(&caveats);
    add_counts(&terminal->text, &summary->counts);
    text_format(&terminal->text, " in %.2f s, seed %" PRIu64 "\n", summary->seconds, summary->seed);
}

static bool console_finish(Report *report, const Summary *summary, Text *why) {
    ConsoleReport *console = (ConsoleReport *)report;
    if (console->verbosity != VERBOSITY_QUIET)
        for (int i = 0; i < summary->impl_count; i++)
            add_implementation(&console->terminal, &summary->impls[i]);
    add_verdict(&console->terminal, summary);
    terminal_print(&console->terminal);
    bool written = terminal_close(&console->terminal, why);
    free(console);
    return written;
}

Report *console_report_open(FILE *stream, Verbosity verbosity, int64_t expected) {
    ConsoleReport *console = malloc(sizeof *console);
    if (!console)
        out_of_memory();
    *console = (ConsoleReport){
        .report = {.add = console_add, .tick = console_tick, .finish = console_finish},
        .terminal = terminal_open(stream),
        .verbosity = verbosity,
        .expected = expected,
        .started = clock_now(),
    };
    return &console->report;
}
