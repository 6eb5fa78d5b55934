#include "cli/path.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "base/self.h"
#include "cli/cli.h"

const ShippedFolder shipped_folders[] = {
    {"specs", "specs", "the shipped suites"},
    {"include", "runner/include/opspec/..", "opspec/kernel.h, for a compiler's -I"},
    {"schemas", "schemas", "the JSON Schemas of specs and reports"},
    {"docs", "docs", "the manual"},
    {"examples", "examples", "plug-ins to learn from, with their specs"},
    {"home", ".", "the program and its modules, which look for libraries in lib/ there"},
    {0},
};

// NULL, with errno set, if the folder is missing.
static const char *locate(const ShippedFolder *folder, Arena *arena) {
    char path[PATH_MAX];
    return arena_string(arena, realpath(self_relative(arena, folder->place), path));
}

static int print_one(Session *session, const ShippedFolder *folder) {
    const char *path = locate(folder, &session->arena);
    if (path)
        puts(path);
    else
        diagnose(&session->diagnostics, COMMAND_LINE, "this copy of opspec lacks its %s: %s",
                 folder->name, strerror(errno));
    return path ? EXIT_PASSED : EXIT_BAD_INPUT;
}

static int print_all(Arena *arena) {
    for (const ShippedFolder *folder = shipped_folders; folder->name; folder++) {
        const char *path = locate(folder, arena);
        printf("%-9s %s\n", folder->name, path ? path : "(missing)");
    }
    return EXIT_PASSED;
}

int command_path(Session *session) {
    const Strings *arguments = &session->flags.request.targets;
    if (!arguments->count)
        return print_all(&session->arena);
    Suggestion suggestion = {.given = arguments->items[0]};
    for (const ShippedFolder *folder = shipped_folders; folder->name; folder++) {
        if (strcmp(folder->name, suggestion.given) == 0)
            return print_one(session, folder);
        suggest(&suggestion, folder->name);
    }
    Diagnostic *error = diagnose(&session->diagnostics, COMMAND_LINE,
                                 "opspec ships no folder \"%s\"", suggestion.given);
    diagnostic_hint(error, "`opspec path` lists them");
    diagnostic_suggest(error, &suggestion);
    return EXIT_BAD_INPUT;
}
