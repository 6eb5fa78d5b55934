#include "base/diagnostics.h"

#include <stdlib.h>
#include <string.h>

#include <utf8proc.h>

#include "base/text.h"

enum {
    MOST_KEPT = 1000,
    MOST_WARNINGS = 50,
    LONGEST_MESSAGE = 2000, // bytes
    LONGEST_LINE = 100,     // characters
    LEAD_IN = 40,           // characters kept before the column when a line is clipped
};

struct Diagnostic {
    Arena *arena;
    Position position;
    const char *format, *message, *hint;
    int file_order, order;
    bool is_warning;
};

// A newline in a name would start a line that could pass for an error of its own.
static void add_as_one_line(Text *text, const char *bytes, size_t size) {
    for (const char *end; size && (end = memchr(bytes, '\n', size)); bytes = end + 1) {
        text_add_visible(text, bytes, (size_t)(end - bytes));
        text_add(text, "\\x0a");
        size -= (size_t)(end + 1 - bytes);
    }
    text_add_visible(text, bytes, size);
}

// An error of the command line may quote whole lines, such as those of a plug-in's traceback.
static char *format_visible(const Diagnostic *diagnostic, const char *format, va_list arguments) {
    Text raw = {0}, visible = {0};
    text_vformat(&raw, format, arguments);
    size_t size = MIN(raw.length, LONGEST_MESSAGE);
    if (diagnostic->position.source)
        add_as_one_line(&visible, raw.data, size);
    else
        text_add_visible(&visible, raw.data, size);
    if (raw.length > LONGEST_MESSAGE)
        text_add(&visible, "...");
    text_free(&raw);
    return text_finish(&visible, diagnostic->arena);
}

static Diagnostic *record(Diagnostics *diagnostics, Position position, const char *format,
                          va_list arguments) {
    int order = diagnostics->count, file_order = order;
    for (int i = 0; i < diagnostics->count; i++) {
        const Diagnostic *old = &diagnostics->items[i];
        if (old->position.source != position.source)
            continue;
        file_order = old->file_order;
        if (position.source && old->position.line == position.line &&
            old->position.column == position.column && strcmp(old->format, format) == 0)
            return NULL;
    }
    Arena *arena = &diagnostics->arena;
    Diagnostic *added = ARENA_PUSH(arena, diagnostics->items, diagnostics->count);
    *added = (Diagnostic){.arena = arena,
                          .position = position,
                          .format = arena_string(arena, format),
                          .file_order = file_order,
                          .order = order};
    added->message = format_visible(added, format, arguments);
    return added;
}

static bool is_full(const Diagnostics *diagnostics) {
    return diagnostics->count - diagnostics->warning_count == MOST_KEPT;
}

Diagnostic *diagnose(Diagnostics *diagnostics, Position position, const char *format, ...) {
    diagnostics->raised++;
    if (is_full(diagnostics))
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    Diagnostic *error = record(diagnostics, position, format, arguments);
    va_end(arguments);
    return error;
}

Diagnostic *diagnose_warning(Diagnostics *diagnostics, Position position, const char *format, ...) {
    if (diagnostics->warning_count == MOST_WARNINGS)
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    Diagnostic *warning = record(diagnostics, position, format, arguments);
    va_end(arguments);
    if (warning) {
        warning->is_warning = true;
        diagnostics->warning_count++;
    }
    return warning;
}

void diagnostic_hint(Diagnostic *diagnostic, const char *format, ...) {
    if (!diagnostic)
        return;
    va_list arguments;
    va_start(arguments, format);
    diagnostic->hint = format_visible(diagnostic, format, arguments);
    va_end(arguments);
}

void diagnostic_suggest(Diagnostic *diagnostic, const Suggestion *suggestion) {
    if (suggestion->best[0])
        diagnostic_hint(diagnostic, "did you mean \"%s\"?", suggestion->best);
}

// A place in a source that only moves forward, so that printing all errors reads it once.
typedef struct Cursor {
    const Source *source;
    const char *at, *end; // in the line, and where that ends
    int line, column;
} Cursor;

static void enter_line(Cursor *cursor, const char *start, int line) {
    const char *end = start, *last = cursor->source->text + cursor->source->size;
    while (end < last && *end != '\n' && *end != '\r')
        end++;
    *cursor = (Cursor){cursor->source, start, end, line, 1};
}

static bool seek_line(Cursor *cursor, const Position *position) {
    const Source *source = position->source;
    if (!source || !source->text || position->line < 1)
        return false;
    if (cursor->source != source) {
        cursor->source = source;
        enter_line(cursor, source->text, 1);
    }
    const char *last = source->text + source->size;
    while (cursor->line < position->line) {
        const char *end = cursor->end;
        if (end == last)
            return false;
        bool is_pair = end[0] == '\r' && end + 1 < last && end[1] == '\n';
        enter_line(cursor, end + 1 + is_pair, cursor->line + 1);
    }
    return true;
}

static void seek_column(Cursor *cursor, int column) {
    for (; cursor->column < column && cursor->at < cursor->end; cursor->column++) {
        utf8proc_int32_t code;
        utf8proc_ssize_t length =
            utf8proc_iterate((const utf8proc_uint8_t *)cursor->at, cursor->end - cursor->at, &code);
        cursor->at += MAX(length, 1);
    }
}

// Appends the character at `*at` and steps past it. Gives the columns that it takes on a screen.
static int add_character(Text *shown, const char **at, const char *end) {
    utf8proc_int32_t code;
    utf8proc_ssize_t length = utf8proc_iterate((const utf8proc_uint8_t *)*at, end - *at, &code);
    length = MAX(length, 1);
    size_t before = shown->length;
    text_add_visible(shown, code == '\t' ? " " : *at, (size_t)length);
    *at += length;
    size_t added = shown->length - before;
    return length > 1 && added == (size_t)length ? utf8proc_charwidth(code) : (int)added;
}

static void add_excerpt(Text *out, Cursor *cursor, const Position *position) {
    int first = position->column > LONGEST_LINE - LEAD_IN / 2 ? position->column - LEAD_IN : 1;
    seek_column(cursor, first);
    const char *at = cursor->at, *end = cursor->end;
    Text shown = {0};
    text_add(&shown, first > 1 ? "..." : "");
    int indent = (int)shown.length, underline = 0;
    for (int column = first; at < end && column < first + LONGEST_LINE; column++) {
        int width = add_character(&shown, &at, end);
        if (column < position->column)
            indent += width;
        else if (column < position->column + position->width)
            underline += width;
    }
    int gutter = snprintf(NULL, 0, "%3d", position->line);
    text_format(out, "%3d | %s%s\n", position->line, text_string(&shown), at < end ? "..." : "");
    text_format(out, "%*s | %*s", gutter, "", indent, "");
    size_t carets = (size_t)MAX(underline, 1);
    memset(text_extend(out, carets), '^', carets);
    text_free(&shown);
}

static void add_diagnostic(Text *out, const Diagnostic *diagnostic, Cursor *cursor) {
    const Position *position = &diagnostic->position;
    const char *origin = position->source ? position->source->path : "opspec";
    add_as_one_line(out, origin, strlen(origin));
    if (position->source && position->line)
        text_format(out, ":%d:%d", position->line, position->column);
    text_format(out, ": %s: %s\n", diagnostic->is_warning ? "warning" : "error",
                diagnostic->message);
    if (seek_line(cursor, position)) {
        add_excerpt(out, cursor, position);
        text_format(out, "%s%s\n", diagnostic->hint ? " " : "",
                    diagnostic->hint ? diagnostic->hint : "");
    } else if (diagnostic->hint) {
        text_format(out, "    %s\n", diagnostic->hint);
    }
}

static int compare_places(const void *left, const void *right) {
    const Diagnostic *a = left, *b = right;
    if (a->file_order != b->file_order)
        return a->file_order - b->file_order;
    if (a->position.line != b->position.line)
        return a->position.line - b->position.line;
    if (a->position.column != b->position.column)
        return a->position.column - b->position.column;
    return a->order - b->order;
}

static bool gives_way(const Diagnostic *a, const Diagnostic *b) {
    return a->is_warning && !b->is_warning && a->position.source &&
           a->position.source == b->position.source && a->position.line == b->position.line &&
           a->position.column == b->position.column;
}

void diagnostics_print(const Diagnostics *diagnostics, FILE *stream) {
    Arena arena = {0};
    size_t count = (size_t)diagnostics->count;
    Diagnostic *sorted = arena_copy(&arena, diagnostics->items, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, compare_places);
    Text out = {0};
    Cursor cursor = {0};
    for (size_t i = 0; i < count; i++) {
        if (i + 1 < count && gives_way(&sorted[i], &sorted[i + 1]))
            sorted[i + 1].hint = sorted[i].hint ? sorted[i].hint : sorted[i + 1].hint;
        else
            add_diagnostic(&out, &sorted[i], &cursor);
    }
    if (is_full(diagnostics))
        text_format(&out, "opspec: only the first %d errors are shown\n", MOST_KEPT);
    text_defuse(&out);
    fputs(text_finish(&out, &arena), stream);
    arena_free(&arena);
}

void diagnostics_free(Diagnostics *diagnostics) {
    arena_free(&diagnostics->arena);
    *diagnostics = (Diagnostics){0};
}
