// A growing string, which also serves as a buffer of bytes.
#pragma once

#include <stdarg.h>
#include <stddef.h>

#include "base/arena.h"

// Starts as {0}; ends with text_free() or text_finish().
typedef struct Text {
    char *data;
    size_t length, capacity;
} Text;

void text_add(Text *text, const char *string);
void text_add_bytes(Text *text, const void *bytes, size_t size);
PRINTF_LIKE(2) void text_format(Text *text, const char *format, ...);
void text_vformat(Text *text, const char *format, va_list arguments);

// Appends `size` bytes for the caller to write, and points to them.
char *text_extend(Text *text, size_t size);

// Appends text from a user or a kernel as valid UTF-8 that is safe for a terminal, XML and JSON.
// Invalid bytes and control characters, but for newline and tab, become \xNN or \uNNNN.
void text_add_visible(Text *text, const char *bytes, size_t size);

// Respells, as \xNN, whatever in these whole lines a CI service would take from its log as a
// command: "::" at the start of one, and "##[", "##vso[" or "##teamcity[" anywhere.
void text_defuse(Text *text);

// Appends one word of a shell command, quoted where it must be.
void text_add_shell_word(Text *text, const char *word);

// Appends the fewest digits that read back as the same double.
void text_add_real(Text *text, double value);

// Appends a size such as "1.5 GiB".
void text_add_byte_size(Text *text, double bytes);

// The contents, terminated, and never NULL.
const char *text_string(const Text *text);
void text_clear(Text *text);
void text_free(Text *text);

// Moves the contents to `arena`, and frees the text.
char *text_finish(Text *text, Arena *arena);
