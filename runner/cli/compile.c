#include "cli/compile.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <xxhash.h>

#include "base/process.h"
#include "base/self.h"
#include "cli/cache.h"

enum { COMMAND_NOT_FOUND = 127 };

static const char *from_environment(const char *name, const char *fallback) {
    const char *value = getenv(name);
    return value && *value ? value : fallback;
}

typedef struct Commands {
    // Prints a line with the compiler's path, a line with the user's flags, and then the source as
    // the compiler sees it, with whatever else the library depends on.
    const char *describe;
    const char *build; // takes the library's path as one more word
} Commands;

// What a library is built from.
typedef struct Inputs {
    int status; // of the command that describes them
    uint64_t key;
    bool is_complete; // the key covers them all, so a library with that key may be used again
} Inputs;

static void add_source(Text *command, const char *source, Arena *arena) {
    text_add(command, " ");
    text_add_shell_word(command, source[0] == '-' ? arena_format(arena, "./%s", source) : source);
}

// The variables go in unquoted, as in make, so that each can hold several words.
static void add_compiler(Text *command, const char *source, Arena *arena) {
    text_format(command, "%s -O2 -g -march=native -Werror=return-type -fPIC %s -I",
                from_environment("CC", "cc"), from_environment("CFLAGS", ""));
    text_add_shell_word(command, self_relative(arena, "runner/include"));
    add_source(command, source, arena);
}

static int exit_status(pid_t child) {
    int status = child > 0 ? wait_for(child) : -1;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

static bool matches_any(const char *word, const char *patterns, Arena *arena) {
    Strings each = strings_split(arena, patterns, " ");
    for (int i = 0; i < each.count; i++)
        if (fnmatch(each.items[i], word, 0) == 0)
            return true;
    return false;
}

// Any flag that is not known to be harmless may bring in a file that the preprocessor never sees:
// an object, an archive, a linker script, a profile or more flags.
static bool are_self_contained(const char *flags, Arena *arena) {
    static const char harmless[] = "-[DUIOWfgm]* -std=* -arch=* -gencode=* -pthread -pedantic -w";
    static const char exceptions[] =
        "-W[alp],* -f*=*[./]* -f*profile* -f*plugin* -fbranch-probabilities -fuse-ld*";
    Strings words = strings_split(arena, flags, " \t");
    for (int i = 0; i < words.count; i++)
        if (!matches_any(words.items[i], harmless, arena) ||
            matches_any(words.items[i], exceptions, arena))
            return false;
    return true;
}

// Adds the program's identity to the key. False for a script, which may run or link anything.
static bool identify_compiler(const char *path, uint64_t *key) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    char magic[4];
    struct stat status = {0};
    bool is_binary = read(file, magic, sizeof magic) == sizeof magic &&
                     memcmp(magic, "\177ELF", sizeof magic) == 0 && fstat(file, &status) == 0;
    close(file);
    int64_t facts[] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
    *key = XXH3_64bits_withSeed(facts, sizeof facts, *key);
    return is_binary;
}

static const char *take_line(const char **cursor, Arena *arena) {
    const char *line = arena_substring(arena, *cursor, strcspn(*cursor, "\n"));
    *cursor += strlen(line);
    *cursor += **cursor == '\n';
    return line;
}

// These have the assembler read a file.
static bool includes_at_assembly(const Text *source) {
    static const char *const directives[] = {".incbin", ".include ", ".include\\"};
    for (size_t i = 0; i < LENGTH(directives); i++)
        if (memmem(text_string(source), source->length, directives[i], strlen(directives[i])))
            return true;
    return false;
}

static Inputs find_inputs(Commands commands, Arena *arena) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return (Inputs){.status = 1};
    pid_t child = start_command(commands.describe, ends[1], NULL);
    close(ends[1]);
    FILE *stream = fdopen(ends[0], "r");
    if (!stream)
        out_of_memory();
    Text description = {0};
    char bytes[1 << 14];
    for (size_t size; (size = fread(bytes, 1, sizeof bytes, stream));)
        text_add_bytes(&description, bytes, size);
    fclose(stream);

    const char *cursor = text_string(&description);
    Inputs inputs = {exit_status(child), XXH3_64bits(cursor, description.length)};
    const char *rest = arena_format(
        arena, "%s\n%s\n%s\n%s", commands.build, from_environment("LIBRARY_PATH", ""),
        from_environment("COMPILER_PATH", ""), from_environment("GCC_EXEC_PREFIX", ""));
    inputs.key = XXH3_64bits_withSeed(rest, strlen(rest), inputs.key);
    const char *compiler = take_line(&cursor, arena), *flags = take_line(&cursor, arena);
    inputs.is_complete = identify_compiler(compiler, &inputs.key) &&
                         are_self_contained(flags, arena) && !includes_at_assembly(&description);
    text_free(&description);
    return inputs;
}

// Builds under another name and renames, so that runs at the same time never load half a file.
static const char *build(Commands commands, Inputs inputs, const char *folder, Arena *arena) {
    char *partial = arena_format(arena, "%s/partial-XXXXXX", folder);
    int file = mkostemp(partial, O_CLOEXEC);
    if (file < 0)
        return NULL;
    close(file);
    Text command = {0};
    text_format(&command, "%s ", commands.build);
    text_add_shell_word(&command, partial);
    const char *library = NULL;
    if (exit_status(start_command(text_finish(&command, arena), STDERR_FILENO, partial)) == 0) {
        // A file that was saved meanwhile must not be kept under the key of its old text.
        bool has_changed = inputs.is_complete && find_inputs(commands, arena).key != inputs.key;
        library = cache_add(folder, has_changed ? 0 : inputs.key, partial, arena);
    }
    if (!library)
        unlink(partial);
    return library;
}

static Compiled find_or_build(Commands commands, Arena *arena) {
    Inputs inputs = find_inputs(commands, arena);
    if (inputs.status == COMMAND_NOT_FOUND)
        return (Compiled){.why = "its compiler is missing", .lacks_compiler = true};
    Compiled compiled = {.why = "it does not compile"};
    if (inputs.status)
        return compiled;
    Text why = {0};
    const char *folder = cache_folder(arena, &why);
    if (!folder)
        return (Compiled){.why = text_finish(&why, arena)};
    if (inputs.is_complete)
        compiled.library = cache_find(folder, inputs.key, arena);
    if (!compiled.library)
        compiled.library = build(commands, inputs, folder, arena);
    return compiled;
}

Compiled compile_plugin(const char *source, Arena *arena) {
    Text words = {0};
    add_compiler(&words, source, arena);
    const char *compiler = text_finish(&words, arena), *flags = from_environment("LDFLAGS", "");
    const char *describe = arena_format(
        arena,
        "set -- %s %s %s; command -v \"$1\" || echo; shift; printf '%%s\\n' \"$*\"; %s -w -E -dD",
        from_environment("CC", "cc"), from_environment("CFLAGS", ""), flags, compiler);
    const char *link = arena_format(arena, "%s -shared -Wl,-Bsymbolic %s -lm -o", compiler, flags);
    return find_or_build((Commands){describe, link}, arena);
}

Compiled compile_plugin_with(const Implementation *builder, const char *source, Arena *arena) {
    const char *script =
        self_relative(arena, arena_format(arena, "ops/backends/%s", builder->compiler));
    if (access(script, X_OK) != 0)
        return (Compiled){.why = arena_format(arena, "%s is not in this build: %s", builder->name,
                                              builder->how_to_get),
                          .lacks_compiler = true};
    Text words = {0};
    text_add_shell_word(&words, script);
    add_source(&words, source, arena);
    const char *command = text_finish(&words, arena);
    return find_or_build((Commands){command, command}, arena);
}
