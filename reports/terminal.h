// Text for a stream that may be a terminal: colour, and a status line that is drawn over.
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "base/text.h"

typedef enum Colour { COLOUR_RED = 31, COLOUR_GREEN = 32, COLOUR_YELLOW = 33 } Colour;

typedef struct Terminal {
    FILE *stream;
    bool interactive, coloured;
    bool status_shown;
    Text text; // what terminal_print() will print
    int error; // the first errno
} Terminal;

Terminal terminal_open(FILE *stream);

void terminal_add_coloured(Terminal *terminal, Colour colour, const char *word);

// Appends the first line of a user's or a kernel's text, made safe.
void terminal_add_line(Terminal *terminal, const char *text);

// Appends all of its lines likewise, each indented and ended. NULL has none.
void terminal_add_block(Terminal *terminal, int indent, const char *text);

// Prints `text` in place of the status line, and clears it.
void terminal_print(Terminal *terminal);

// Likewise, but as the new status line. It must be ASCII, and is cut to the terminal's width.
void terminal_print_status(Terminal *terminal);

void terminal_flush(Terminal *terminal);

// False, with the reason, if anything could not be written. The stream stays open.
bool terminal_close(Terminal *terminal, Text *why);
