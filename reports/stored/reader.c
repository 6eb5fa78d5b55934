#include "reports/stored/reader.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "reports/encode.h"
#include "reports/stored/decode.h"

static const char not_a_report[] = "this is not a report that opspec wrote with --json";

// What the first pass finds.
typedef struct Survey {
    Bookmark start, results; // `results` is on line 0 until they are found
    int64_t kept;            // bytes in the heading's tree
    bool has_version;
} Survey;

static void count_results(ReportReader *reader, Survey *survey) {
    Scanner *scanner = &reader->scanner;
    if (survey->results.line)
        scanner_fail(scanner, scanner->at, "\"results\" stands twice");
    survey->results = scanner->at;
    if (scanner_accept(scanner, ']'))
        return;
    do {
        scanner_skip(scanner);
        reader->result_count++;
    } while (scanner_accept(scanner, ','));
    scanner_expect(scanner, ']');
}

static void check_version(Scanner *scanner, Bookmark where, const cJSON *version) {
    if (!cJSON_IsNumber(version))
        scanner_fail(scanner, where, "\"opspec_report\" must be a number");
    else if (version->valuedouble != REPORT_FORMAT_VERSION)
        scanner_fail(scanner, where, "this opspec reads reports of format %d, not %g%s",
                     REPORT_FORMAT_VERSION, version->valuedouble,
                     version->valuedouble > REPORT_FORMAT_VERSION ? "; it needs a later one" : "");
}

static void keep_member(ReportReader *reader, Survey *survey, Bookmark where, const char *key) {
    Scanner *scanner = &reader->scanner;
    cJSON *value = scanner_parse(scanner);
    if (!value)
        return;
    if (!cJSON_AddItemToObject(reader->heading_tree, key, value))
        out_of_memory();
    if (strcmp(key, "opspec_report") == 0) {
        check_version(scanner, where, value);
        survey->has_version = true;
    }
    survey->kept += scanner->at.offset - where.offset;
    if (survey->kept > LARGEST_JSON_VALUE)
        scanner_fail(scanner, where, "what stands outside \"results\" is past the limit of 16 MiB");
}

static void read_member(ReportReader *reader, Survey *survey) {
    Scanner *scanner = &reader->scanner;
    scanner_peek(scanner);
    Bookmark where = scanner->at;
    cJSON *key = scanner_parse(scanner);
    if (!cJSON_IsString(key))
        scanner_fail(scanner, where, "this is not valid JSON: a key in quotes belongs here");
    else if (!scanner_expect(scanner, ':'))
        ;
    else if (strcmp(key->valuestring, "results") == 0 && scanner_accept(scanner, '['))
        count_results(reader, survey);
    else
        keep_member(reader, survey, where, key->valuestring);
    cJSON_Delete(key);
}

static void read_heading(ReportReader *reader) {
    Scanner *scanner = &reader->scanner;
    bool is_empty = scanner_peek(scanner) == EOF;
    Survey survey = {.start = scanner->at};
    if (!scanner_accept(scanner, '{') || scanner_peek(scanner) == '}')
        scanner_fail(scanner, survey.start, "%s%s", not_a_report, is_empty ? ": it is empty" : "");
    do
        read_member(reader, &survey);
    while (scanner_accept(scanner, ','));
    scanner_expect(scanner, '}');
    if (!survey.has_version)
        scanner_fail(scanner, survey.start, "%s: it has no \"opspec_report\"", not_a_report);
    if (scanner_peek(scanner) != EOF)
        scanner_fail(scanner, scanner->at, "more follows the end of the report");
    if (!survey.results.line)
        scanner_fail(scanner, survey.start, "the list \"results\" is missing");
    const char *fault = decode_heading(reader->heading_tree, &reader->heading, &reader->arena);
    if (fault)
        scanner_fail(scanner, survey.start, "%s", fault);
    if (!scanner->has_failed)
        scanner_seek(scanner, survey.results);
}

ReportReader *report_reader_of(FILE *file, const char *name, Diagnostics *diagnostics) {
    ReportReader *reader = calloc(1, sizeof *reader);
    if (!reader || !(reader->heading_tree = cJSON_CreateObject()))
        out_of_memory();
    reader->name = arena_string(&reader->arena, name);
    scanner_start(&reader->scanner, file, name, diagnostics);
    read_heading(reader);
    if (!reader->scanner.has_failed)
        return reader;
    report_reader_close(reader);
    return NULL;
}

ReportReader *report_reader_open(const char *path, Diagnostics *diagnostics) {
    FILE *file = fopen(strcmp(path, "-") == 0 ? "/dev/stdin" : path, "re");
    if (file)
        return report_reader_of(file, path, diagnostics);
    diagnose(diagnostics, (Position){0}, "cannot read %s: %s", path, strerror(errno));
    return NULL;
}

static const Result *read_result(ReportReader *reader) {
    Scanner *scanner = &reader->scanner;
    cJSON_Delete(reader->result_tree);
    arena_reset(&reader->result_arena);
    scanner_peek(scanner);
    reader->last = scanner->at;
    reader->result_tree = scanner_parse(scanner);
    const char *fault = decode_result(reader->result_tree, &reader->heading, &reader->result,
                                      &reader->result_arena);
    if (fault)
        scanner_fail(scanner, reader->last, "in this result, %s", fault);
    return scanner->has_failed ? NULL : &reader->result;
}

const Result *report_reader_next(ReportReader *reader) {
    Scanner *scanner = &reader->scanner;
    int64_t results_read = counts_total(&reader->found.counts);
    if (results_read == reader->result_count)
        return NULL;
    if (results_read)
        scanner_expect(scanner, ',');
    if (read_result(reader))
        summary_add(&reader->found, &reader->result);
    if (MAX(reader->found.impl_count, reader->found.baseline_count) > MOST_IMPLEMENTATIONS)
        scanner_fail(scanner, reader->last, "this result is past the limit of %d implementations",
                     MOST_IMPLEMENTATIONS);
    return scanner->has_failed ? NULL : &reader->result;
}

const Result *report_reader_at(ReportReader *reader, Bookmark where) {
    scanner_seek(&reader->scanner, where);
    return read_result(reader);
}

const char *report_reader_gaps(const ReportReader *reader, Arena *arena) {
    const Summary *heading = &reader->heading;
    int64_t counted = counts_total(&heading->counts);
    if (!heading->complete && heading->gaps)
        return arena_format(arena, "%s is incomplete (%s)", reader->name, heading->gaps);
    if (!heading->complete)
        return arena_format(arena, "the run of %s stopped early", reader->name);
    if (counted != reader->result_count)
        return arena_format(arena, "%s holds %" PRId64 " results, but its summary counts %" PRId64,
                            reader->name, reader->result_count, counted);
    return NULL;
}

void report_reader_close(ReportReader *reader) {
    if (!reader)
        return;
    scanner_close(&reader->scanner);
    cJSON_Delete(reader->heading_tree);
    cJSON_Delete(reader->result_tree);
    summary_free(&reader->found);
    arena_free(&reader->arena);
    arena_free(&reader->result_arena);
    free(reader);
}
