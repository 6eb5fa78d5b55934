#include "cli/outputs.h"

#include <libgen.h>
#include <stdlib.h>

// One spelling for a file, which need not exist yet.
static const char *resolved(const char *path, Arena *arena) {
    char *real = realpath(path, NULL);
    const char *found = arena_string(arena, real);
    free(real);
    const char *folder = dirname(arena_string(arena, path));
    if (found || strcmp(folder, path) == 0)
        return found ? found : path;
    return arena_format(arena, "%s/%s", resolved(folder, arena),
                        basename(arena_string(arena, path)));
}

// Two streams may well lead to one terminal or log, where neither replaces the other.
static const char *identity(const char *path, Arena *arena) {
    if (words_have("- /dev/fd/1 /proc/self/fd/1", path))
        return "/dev/stdout";
    bool is_stream = strncmp(path, "/dev/std", 8) == 0 || strncmp(path, "/dev/fd/", 8) == 0 ||
                     strncmp(path, "/proc/", 6) == 0;
    return is_stream ? path : resolved(path, arena);
}

bool is_same_file(const char *a, const char *b, Arena *arena) {
    return strcmp(identity(a, arena), identity(b, arena)) == 0;
}

static bool is_among(const Strings *paths, const char *path, Arena *arena) {
    for (int i = 0; i < paths->count; i++)
        if (strcmp(paths->items[i], "-") != 0 && is_same_file(paths->items[i], path, arena))
            return true;
    return false;
}

static bool is_read(Session *session, const char *path) {
    const Flags *flags = &session->flags;
    Arena *arena = &session->arena;
    return is_among(session->plan ? plan_files(session->plan) : &flags->request.targets, path,
                    arena) ||
           is_among(&flags->plugins, path, arena) ||
           is_among(&flags->request.rule_files, path, arena);
}

Output *session_open_output(Session *session, const OutputKind *kind, const char *path) {
    Diagnostics *diagnostics = &session->diagnostics;
    Text why = {0}, old = {0};
    long errors = diagnostics->raised;
    // It is opened first, since making its folders can change what a path with ".." leads to.
    Output *output = output_open(path, &why);
    if (!output)
        diagnose(diagnostics, COMMAND_LINE, "%s", text_string(&why));
    else if (is_read(session, path))
        diagnose(diagnostics, COMMAND_LINE, "%s names %s, which is also to be read", kind->flag,
                 path);
    else if (!output_read_old(output, kind->bytes_needed, &old) ||
             (old.length && !kind->is_own(&old)))
        diagnostic_hint(diagnose(diagnostics, COMMAND_LINE, "%s would replace %s, which is not %s",
                                 kind->flag, path, kind->name),
                        "give %s another name, or remove that file", kind->flag);
    text_free(&why);
    text_free(&old);
    if (diagnostics->raised == errors)
        return output;
    output_discard(output);
    return NULL;
}
