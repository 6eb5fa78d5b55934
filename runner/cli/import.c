// Hands over to a format's importer, which is a folder of Python beside the program.
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/self.h"
#include "cli/cli.h"

static const char *find_importer(Session *session, const char *format) {
    Arena *arena = &session->arena;
    const char *folder = self_relative(arena, arena_format(arena, "ops/importers/%s", format));
    if (!strchr(format, '/') && access(arena_format(arena, "%s/__main__.py", folder), R_OK) == 0)
        return folder;
    diagnostic_hint(
        diagnose(&session->diagnostics, COMMAND_LINE, "there is no importer for \"%s\"", format),
        "the formats are: %s", OPSPEC_IMPORTERS);
    return NULL;
}

int command_import(Session *session) {
    const char *const *arguments = session->flags.request.targets.items;
    const char *importer = find_importer(session, arguments[0]);
    if (!importer)
        return EXIT_BAD_INPUT;
    if (!session->flags.output || strcmp(session->flags.output, "-") == 0) {
        diagnose(&session->diagnostics, COMMAND_LINE,
                 "import needs -o DIR, a folder for the specs");
        return EXIT_BAD_INPUT;
    }
    const char *python = getenv("OPSPEC_PYTHON");
    python = python && *python ? python : "python3";
    execlp(python, python, importer, self_relative(&session->arena, "opspec"), arguments[1],
           session->flags.output, NULL);
    diagnostic_hint(
        diagnose(&session->diagnostics, COMMAND_LINE, "cannot run %s: %s", python, strerror(errno)),
        "OPSPEC_PYTHON names the Python to use");
    return EXIT_BAD_INPUT;
}
