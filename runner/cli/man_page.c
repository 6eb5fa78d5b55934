#include "cli/man_page.h"

#include <stdlib.h>

#include "cli/cli.h"
#include "cli/path.h"

static void print_text(const char *font, const char *text) {
    printf("\\f%s", font);
    for (; *text; text++) {
        if (*text == '-')
            fputs("\\-", stdout);
        else if (*text == '\\')
            fputs("\\e", stdout);
        else
            putchar(*text);
    }
    fputs("\\fR", stdout);
}

static void print_item(const char *term, const char *argument, const char *meaning) {
    puts(".TP");
    print_text("B", term);
    if (argument && *argument) {
        putchar(' ');
        print_text("I", argument);
    }
    putchar('\n');
    print_text("R", meaning);
    putchar('\n');
}

static void print_commands(void) {
    const Command *command;
    for (int i = 0; (command = command_at(i)); i++)
        print_item(command->name, command->arguments, command->summary);
}

// The names of the commands that take the flag.
static const char *takers(const FlagDecl *flag, Arena *arena) {
    if (flag->groups & FLAGS_EVERYWHERE)
        return "every command";
    Text names = {0};
    const Command *command;
    for (int i = 0; (command = command_at(i)); i++)
        if (command->flag_groups & flag->groups)
            text_format(&names, "%s%s", names.length ? ", " : "", command->name);
    return text_finish(&names, arena);
}

// Flags that the same commands take stand under one heading, in the place of the first of them.
static void print_flags(Arena *arena) {
    Strings headings = {0};
    const FlagDecl *flag;
    for (int i = 0; (flag = flag_at(~0U, i)); i++)
        if (!strings_have(&headings, takers(flag, arena)))
            strings_add(&headings, arena, takers(flag, arena));
    for (int heading = 0; heading < headings.count; heading++) {
        printf(".SS For %s\n", headings.items[heading]);
        for (int i = 0; (flag = flag_at(~0U, i)); i++) {
            const char *letter = flag->letter ? arena_format(arena, "-%c, ", flag->letter) : "";
            if (strcmp(takers(flag, arena), headings.items[heading]) == 0)
                print_item(arena_format(arena, "%s--%s", letter, flag->name), flag->value_name,
                           flag->help);
        }
    }
}

static void print_folders(void) {
    for (const ShippedFolder *folder = shipped_folders; folder->name; folder++)
        print_item(folder->name, NULL, folder->holds);
}

int man_page_main(void) {
    Arena arena = {0};
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0;) {
        if (strcmp(line, "@TITLE@\n") == 0)
            puts(".TH OPSPEC 1 \"\" \"opspec " OPSPEC_VERSION "\" \"User Commands\"");
        else if (strcmp(line, "@COMMANDS@\n") == 0)
            print_commands();
        else if (strcmp(line, "@FLAGS@\n") == 0)
            print_flags(&arena);
        else if (strcmp(line, "@FOLDERS@\n") == 0)
            print_folders();
        else
            fputs(line, stdout);
    }
    free(line);
    arena_free(&arena);
    return fflush(stdout) == 0 ? EXIT_PASSED : EXIT_BAD_INPUT;
}
