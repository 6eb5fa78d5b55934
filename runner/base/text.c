#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <utf8proc.h>

// Makes room for `size` more bytes and a terminator.
static void reserve(Text *text, size_t size) {
    if (text->data && text->length + size < text->capacity)
        return;
    text->capacity = MAX(2 * text->capacity, text->length + size + 128);
    char *grown = realloc(text->data, text->capacity);
    if (!grown)
        out_of_memory();
    text->data = grown;
}

char *text_extend(Text *text, size_t size) {
    reserve(text, size);
    char *start = text->data + text->length;
    text->length += size;
    text->data[text->length] = '\0';
    return start;
}

void text_add_bytes(Text *text, const void *bytes, size_t size) {
    if (size)
        memcpy(text_extend(text, size), bytes, size);
}

void text_add(Text *text, const char *string) {
    text_add_bytes(text, string, strlen(string));
}

void text_vformat(Text *text, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    reserve(text, 0);
    size_t room = text->capacity - text->length;
    size_t length = (size_t)vsnprintf(text->data + text->length, room, format, arguments);
    if (length < room)
        text->length += length;
    else
        vsnprintf(text_extend(text, length), length + 1, format, again);
    va_end(again);
}

void text_format(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, format, arguments);
    va_end(arguments);
}

static bool is_visible(utf8proc_int32_t code) {
    if (code < 0x7f)
        return code >= ' ' || code == '\n' || code == '\t';
    // The marks of direction, the separators of lines, and the embeddings and isolates.
    bool reorders_text = code == 0x61c || code == 0x200e || code == 0x200f ||
                         (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    bool is_noncharacter = code == 0xfffe || code == 0xffff;
    return utf8proc_category(code) != UTF8PROC_CATEGORY_CC && !reorders_text && !is_noncharacter;
}

// The length of the longest start of `bytes` that needs no escape.
static size_t visible_span(const char *bytes, size_t size) {
    size_t span = 0;
    while (span < size) {
        utf8proc_int32_t code = (unsigned char)bytes[span];
        utf8proc_ssize_t length = 1;
        if (code >= 0x80)
            length = utf8proc_iterate((const utf8proc_uint8_t *)bytes + span,
                                      (utf8proc_ssize_t)(size - span), &code);
        if (length < 0 || !is_visible(code))
            break;
        span += (size_t)length;
    }
    return span;
}

void text_add_visible(Text *text, const char *bytes, size_t size) {
    for (const char *end = bytes + size; bytes < end;) {
        size_t span = visible_span(bytes, (size_t)(end - bytes));
        text_add_bytes(text, bytes, span);
        bytes += span;
        if (bytes == end)
            break;
        utf8proc_int32_t code;
        utf8proc_ssize_t length =
            utf8proc_iterate((const utf8proc_uint8_t *)bytes, end - bytes, &code);
        if (length > 1)
            text_format(text, "\\u%04x", (unsigned)code);
        else
            text_format(text, "\\x%02x", (unsigned char)*bytes);
        bytes += MAX(length, 1);
    }
}

static bool is_service_message(const char *at) {
    if (at[0] != '#' || at[1] != '#')
        return false;
    for (at += 2; isalpha((unsigned char)*at);)
        at++;
    return *at == '[';
}

static bool has_service_message(const char *text) {
    while ((text = strstr(text, "##")) && !is_service_message(text))
        text++;
    return text != NULL;
}

void text_defuse(Text *text) {
    if (!strstr(text_string(text), "::") && !strstr(text_string(text), "##"))
        return;
    Text safe = {0};
    // Any character beyond ASCII may be one that a service trims as a space.
    bool is_at_start = true;
    for (const char *at = text->data; *at; at++) {
        if (is_service_message(at) || (is_at_start && at[0] == ':' && at[1] == ':')) {
            text_format(&safe, "%c\\x%02x", at[0], at[1]);
            at++;
        } else {
            text_add_bytes(&safe, at, 1);
        }
        is_at_start = *at == '\n' || (is_at_start && !isgraph((unsigned char)*at));
    }
    text_free(text);
    *text = safe;
}

void text_add_shell_word(Text *text, const char *word) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%";
    size_t length = strlen(word);
    if (length && strspn(word, plain) == length) {
        text_add(text, word);
        return;
    }
    // $'...' spells out the bytes that a report could not carry as they are.
    bool needs_escapes =
        visible_span(word, length) < length || strpbrk(word, "\n\t") || has_service_message(word);
    text_add(text, needs_escapes ? "$'" : "'");
    for (const unsigned char *byte = (const unsigned char *)word; *byte; byte++) {
        if (needs_escapes && !strchr(plain, *byte))
            text_format(text, "\\%03o", *byte);
        else if (*byte == '\'')
            text_add(text, "'\\''");
        else
            text_add_bytes(text, byte, 1);
    }
    text_add(text, "'");
}

void text_add_real(Text *text, double value) {
    char digits[32];
    for (int precision = 15; precision <= 17; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, value);
        if (strtod(digits, NULL) == value)
            break;
    }
    text_add(text, isnan(value) ? "nan" : digits);
}

void text_add_byte_size(Text *text, double bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < LENGTH(units); unit++)
        bytes /= 1024;
    text_format(text, "%.*f %s", unit && bytes < 10 ? 1 : 0, bytes, units[unit]);
}

const char *text_string(const Text *text) {
    return text->data ? text->data : "";
}

void text_clear(Text *text) {
    text->length = 0;
    if (text->data)
        text->data[0] = '\0';
}

void text_free(Text *text) {
    free(text->data);
    *text = (Text){0};
}

char *text_finish(Text *text, Arena *arena) {
    char *copy = arena_substring(arena, text_string(text), text->length);
    text_free(text);
    return copy;
}
