#include "reports/stored/scanner.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

void scanner_fail(Scanner *scanner, Bookmark where, const char *format, ...) {
    if (scanner->has_failed)
        return;
    Text message = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&message, format, arguments);
    va_end(arguments);
    diagnose(scanner->diagnostics, (Position){scanner->source, where.line, where.column}, "%s",
             text_string(&message));
    text_free(&message);
    scanner->has_failed = true;
}

static void fail_to(Scanner *scanner, const char *action) {
    scanner_fail(scanner, (Bookmark){0}, "cannot %s it: %s", action, strerror(errno));
}

// Whether there is a byte to read.
static bool fill(Scanner *scanner) {
    if (scanner->has_failed || scanner->next < scanner->size)
        return !scanner->has_failed;
    scanner->next = 0;
    scanner->size = fread(scanner->buffer, 1, sizeof scanner->buffer, scanner->file);
    if (ferror(scanner->file))
        fail_to(scanner, "read");
    if (scanner->copy && fwrite(scanner->buffer, 1, scanner->size, scanner->copy) < scanner->size)
        fail_to(scanner, "keep a temporary copy of");
    return scanner->size && !scanner->has_failed;
}

static void pass_byte(Bookmark *at, unsigned char byte) {
    at->offset++;
    if (byte == '\n') {
        at->line += at->line < INT_MAX;
        at->column = 1;
    } else {
        at->column += (byte & 0xc0) != 0x80 && at->column < INT_MAX;
    }
}

static bool starts_with(const Scanner *scanner, const char *bytes) {
    return scanner->size >= strlen(bytes) && memcmp(scanner->buffer, bytes, strlen(bytes)) == 0;
}

void scanner_start(Scanner *scanner, FILE *file, const char *name, Diagnostics *diagnostics) {
    // The errors are printed after the scanner has gone.
    Source *source = ARENA_NEW(&diagnostics->arena, Source, 1);
    source->path = arena_string(&diagnostics->arena, name);
    off_t start = ftello(file);
    *scanner = (Scanner){
        .file = file, .source = source, .diagnostics = diagnostics, .at = {MAX(start, 0), 1, 1}};
    if (start < 0 && !(scanner->copy = tmpfile()))
        fail_to(scanner, "keep a temporary copy of");
    fill(scanner);
    if (starts_with(scanner, "\xff\xfe") || starts_with(scanner, "\xfe\xff"))
        scanner_fail(scanner, scanner->at, "this file is in UTF-16; save it as UTF-8");
    if (starts_with(scanner, "\xef\xbb\xbf")) {
        scanner->next += 3;
        scanner->at.offset += 3;
    }
}

void scanner_close(Scanner *scanner) {
    fclose(scanner->file);
    if (scanner->copy)
        fclose(scanner->copy);
    text_free(&scanner->value);
}

static bool is_space(int byte) {
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

int scanner_peek(Scanner *scanner) {
    while (fill(scanner)) {
        if (!is_space(scanner->buffer[scanner->next]))
            return scanner->buffer[scanner->next];
        pass_byte(&scanner->at, scanner->buffer[scanner->next++]);
    }
    return EOF;
}

bool scanner_accept(Scanner *scanner, char mark) {
    if (scanner_peek(scanner) != mark)
        return false;
    pass_byte(&scanner->at, scanner->buffer[scanner->next++]);
    return true;
}

static void fail_at_end(Scanner *scanner) {
    scanner_fail(scanner, scanner->at, "the report is cut short: the file ends here");
}

bool scanner_expect(Scanner *scanner, char mark) {
    if (scanner_accept(scanner, mark))
        return true;
    if (scanner_peek(scanner) == EOF)
        fail_at_end(scanner);
    scanner_fail(scanner, scanner->at, "this is not valid JSON: \"%s%c\" belongs here",
                 mark == ':' ? "" : ",\" or \"", mark);
    return false;
}

typedef struct Nesting {
    int64_t depth;
    bool in_string, is_escaped, has_ended;
} Nesting;

// Steps through the buffer as far as the value reaches.
static void follow(Scanner *scanner, Nesting *kept) {
    Nesting state = *kept;
    Bookmark at = scanner->at;
    size_t next = scanner->next;
    while (next < scanner->size && !state.has_ended) {
        unsigned char byte = scanner->buffer[next];
        if (state.in_string) {
            // A string cannot hold one, so a lost quote is found on its own line.
            state.in_string = byte != '\n' && (state.is_escaped || byte != '"');
            state.is_escaped = !state.is_escaped && byte == '\\';
            state.has_ended = !state.in_string && !state.depth;
        } else if (byte == '"') {
            state.in_string = true;
        } else if (byte == '{' || byte == '[') {
            state.depth++;
        } else if (state.depth && (byte == '}' || byte == ']')) {
            state.has_ended = --state.depth == 0;
        } else if (!state.depth && (is_space(byte) || byte == ',' || byte == '}' || byte == ']')) {
            state.has_ended = true;
            break;
        }
        pass_byte(&at, byte);
        next++;
    }
    *kept = state;
    scanner->at = at;
    scanner->next = next;
}

// Gives where the value starts.
static Bookmark take_value(Scanner *scanner) {
    scanner_peek(scanner);
    Bookmark start = scanner->at;
    Nesting nesting = {0};
    text_clear(&scanner->value);
    while (!nesting.has_ended && fill(scanner)) {
        size_t from = scanner->next;
        follow(scanner, &nesting);
        text_add_bytes(&scanner->value, scanner->buffer + from, scanner->next - from);
        if (scanner->value.length > LARGEST_JSON_VALUE)
            scanner_fail(scanner, start, "this value is past the limit of 16 MiB for one result");
    }
    if (!nesting.has_ended)
        fail_at_end(scanner);
    return start;
}

void scanner_skip(Scanner *scanner) {
    take_value(scanner);
}

cJSON *scanner_parse(Scanner *scanner) {
    Bookmark where = take_value(scanner);
    if (scanner->has_failed)
        return NULL;
    const char *text = text_string(&scanner->value), *end = text;
    cJSON *value = cJSON_ParseWithLengthOpts(text, scanner->value.length, &end, false);
    if (value && end == text + scanner->value.length)
        return value;
    cJSON_Delete(value);
    while (text < end)
        pass_byte(&where, (unsigned char)*text++);
    scanner_fail(scanner, where, "this is not valid JSON");
    return NULL;
}

void scanner_seek(Scanner *scanner, Bookmark where) {
    int64_t place = where.offset - scanner->at.offset + (int64_t)scanner->next;
    scanner->at = where;
    if (place >= 0 && place < (int64_t)scanner->size) {
        scanner->next = (size_t)place;
        return;
    }
    if (scanner->copy) {
        fclose(scanner->file);
        scanner->file = scanner->copy;
        scanner->copy = NULL;
    }
    scanner->next = scanner->size = 0;
    if (fseeko(scanner->file, where.offset, SEEK_SET) != 0)
        fail_to(scanner, "go back in");
}
