#include "reports/terminal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

Terminal terminal_open(FILE *stream) {
    const char *kind = getenv("TERM"), *no_colour = getenv("NO_COLOR");
    bool interactive = isatty(fileno(stream)) && !(kind && strcmp(kind, "dumb") == 0);
    return (Terminal){
        .stream = stream,
        .interactive = interactive,
        .coloured = interactive && !(no_colour && no_colour[0]),
    };
}

void terminal_add_coloured(Terminal *terminal, Colour colour, const char *word) {
    if (terminal->coloured)
        text_format(&terminal->text, "\033[1;%dm%s\033[0m", colour, word);
    else
        text_add(&terminal->text, word);
}

void terminal_add_line(Terminal *terminal, const char *text) {
    text_add_visible(&terminal->text, text, strcspn(text, "\n"));
}

void terminal_add_block(Terminal *terminal, int indent, const char *text) {
    while (text && *text) {
        if (*text != '\n')
            text_format(&terminal->text, "%*s", indent, "");
        terminal_add_line(terminal, text);
        text_add(&terminal->text, "\n");
        text += strcspn(text, "\n");
        text += *text == '\n';
    }
}

static void print_at_most(Terminal *terminal, size_t size) {
    if (terminal->status_shown)
        fputs(ERASE_LINE, terminal->stream);
    terminal->status_shown = false;
    size = MIN(size, terminal->text.length);
    if (fwrite(text_string(&terminal->text), 1, size, terminal->stream) < size && !terminal->error)
        terminal->error = errno;
    text_clear(&terminal->text);
}

void terminal_print(Terminal *terminal) {
    text_defuse(&terminal->text);
    print_at_most(terminal, terminal->text.length);
}

void terminal_print_status(Terminal *terminal) {
    // A line that wraps could not be erased.
    struct winsize size = {0};
    ioctl(fileno(terminal->stream), TIOCGWINSZ, &size);
    print_at_most(terminal, (size.ws_col ? size.ws_col : 80) - 1U);
    terminal->status_shown = true;
}

void terminal_flush(Terminal *terminal) {
    if (fflush(terminal->stream) != 0 && !terminal->error)
        terminal->error = errno;
}

bool terminal_close(Terminal *terminal, Text *why) {
    terminal_flush(terminal);
    text_free(&terminal->text);
    if (terminal->error)
        text_format(why, "cannot write to the console: %s", strerror(terminal->error));
    return !terminal->error;
}
