#include "spec/syntax.h"

#include "spec/slips.h"

Position syntax_position(const SourceText *file, yaml_mark_t start, yaml_mark_t end) {
    int width = end.line == start.line ? (int)(end.column - start.column) : 1;
    return (Position){file->source, (int)start.line + 1, (int)start.column + 1, MAX(width, 1)};
}

static bool ends_line(const char *at) {
    return at[0] == '\n' || (at[0] == '\r' && at[1] != '\n');
}

static void report_encoding(Store *store, const SourceText *file, const yaml_parser_t *parser) {
    yaml_mark_t mark = {0};
    for (size_t i = 0; i < MIN(parser->problem_offset, file->size); i++) {
        const char *at = file->text + i;
        mark.line += ends_line(at);
        mark.column = ends_line(at) ? 0 : mark.column + ((*at & 0xc0) != 0x80);
    }
    Diagnostic *error = diagnose(store->diagnostics, syntax_position(file, mark, mark),
                                 "the file is not plain text: %s", parser->problem);
    if (!strstr(parser->problem, "control characters"))
        diagnostic_hint(error, "save it as UTF-8");
    else if (parser->problem_value == '\x1b')
        diagnostic_hint(error, "remove the terminal's colour codes");
    else
        diagnostic_hint(error, "remove the character U+%04X", (unsigned)parser->problem_value);
}

static const char *slip_at(const SourceText *file, const char *problem, yaml_mark_t mark) {
    const char *line = file->text;
    for (size_t passed = 0; passed < mark.line && *line; line++)
        passed += ends_line(line);
    return slip_in_line(problem, line, strcspn(line, "\r\n"));
}

static void report_grammar(Store *store, const SourceText *file, const yaml_parser_t *parser) {
    yaml_mark_t mark = parser->problem_mark, context = parser->context_mark;
    Diagnostic *error = diagnose(store->diagnostics, syntax_position(file, mark, mark),
                                 "invalid YAML: %s", parser->problem);
    const char *slip = slip_at(file, parser->problem, mark);
    if (!slip && parser->context)
        slip = slip_at(file, parser->problem, context);
    // A key whose colon lacks a plain space runs on as text, and fails only at the next colon.
    bool may_run_on = !parser->context && mark.line > 0 && !slip_at(file, "", mark);
    const char *above = may_run_on ? slip_at(file, "", (yaml_mark_t){.line = mark.line - 1}) : NULL;
    if (above)
        diagnostic_hint(error, "see line %zu: %s", mark.line, above);
    else if (slip)
        diagnostic_hint(error, "%s", slip);
    else if (parser->context && context.index != mark.index)
        diagnostic_hint(error, "%s that starts at %zu:%zu", parser->context, context.line + 1,
                        context.column + 1);
}

void syntax_report(Store *store, const SourceText *file, const yaml_parser_t *parser) {
    if (parser->error == YAML_MEMORY_ERROR)
        out_of_memory();
    if (parser->error == YAML_READER_ERROR)
        report_encoding(store, file, parser);
    else
        report_grammar(store, file, parser);
}
