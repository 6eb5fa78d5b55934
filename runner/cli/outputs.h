// The files that flags name for writing. None takes the place of a file of the user's.
#pragma once

#include "cli/cli.h"
#include "reports/output.h"

typedef struct OutputKind {
    const char *flag;
    const char *name;                // as in "it is not ..."
    bool (*is_own)(const Text *old); // whether opspec wrote this as such a file
    size_t bytes_needed;             // of the file's start, to tell
} OutputKind;

// Opens `path`, unless it is a spec, plug-in or rules file of this command, or holds anything other
// than an earlier output of the same kind. NULL after an error.
Output *session_open_output(Session *session, const OutputKind *kind, const char *path);

// Whether two paths lead to one file, which need not exist yet.
bool is_same_file(const char *a, const char *b, Arena *arena);
