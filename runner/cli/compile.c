#include "cli/compile.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <xxhash.h>

#include "base/process.h"
#include "base/self.h"

static const char *from_environment(const char *name, const char *fallback) {
    const char *value = getenv(name);
    return value && *value ? value : fallback;
}

typedef struct Commands {
    const char *describe; // prints all that the library depends on
    const char *build;    // takes the library's path as one more word
} Commands;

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

static bool succeeds(pid_t child) {
    return child > 0 && wait_for(child) == 0;
}

// The key covers the source as the compiler sees it, so a change in an included file, the
// compiler's version or the processor can never leave an old kernel under test.
static bool find_key(Commands commands, uint64_t *key) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    pid_t child = start_command(commands.describe, ends[1], NULL);
    close(ends[1]);
    FILE *expanded = fdopen(ends[0], "r");
    if (!expanded)
        out_of_memory();
    *key = XXH3_64bits(commands.build, strlen(commands.build));
    char bytes[1 << 14];
    for (size_t size; (size = fread(bytes, 1, sizeof bytes, expanded));)
        *key = XXH3_64bits_withSeed(bytes, size, *key);
    fclose(expanded);
    return succeeds(child);
}

static const char *make_cache_folder(Arena *arena, Text *why) {
    const char *home = arena_format(arena, "%s/.cache", from_environment("HOME", "."));
    const char *parent = from_environment("XDG_CACHE_HOME", home);
    const char *folder = arena_format(arena, "%s/opspec", parent);
    mkdir(parent, S_IRWXU);
    if ((mkdir(folder, S_IRWXU) == 0 || errno == EEXIST) && access(folder, W_OK) == 0)
        return folder;
    text_format(why, "the cache %s cannot be written (%s); set XDG_CACHE_HOME", folder,
                strerror(errno));
    return NULL;
}

// Builds beside the library and renames, so that runs at the same time never load half a file.
static bool build(Commands commands, const char *library, Arena *arena) {
    const char *partial = arena_format(arena, "%s.%d", library, (int)getpid());
    Text command = {0};
    text_format(&command, "%s ", commands.build);
    text_add_shell_word(&command, partial);
    if (succeeds(start_command(text_finish(&command, arena), -1, partial)) &&
        rename(partial, library) == 0)
        return true;
    unlink(partial);
    return false;
}

static const char *find_or_build(Commands commands, Arena *arena, Text *why) {
    const char *folder = make_cache_folder(arena, why);
    if (!folder)
        return NULL;
    uint64_t key;
    if (find_key(commands, &key)) {
        const char *library = arena_format(arena, "%s/%016" PRIx64 ".so", folder, key);
        // Extra objects or archives are not in the key, so a build that may have some is not
        // reused.
        bool is_cached = !*from_environment("LDFLAGS", "") && access(library, R_OK) == 0;
        if (is_cached || build(commands, library, arena))
            return library;
    }
    text_add(why, "it does not compile");
    return NULL;
}

const char *compile_plugin(const char *source, Arena *arena, Text *why) {
    Text words = {0};
    add_compiler(&words, source, arena);
    const char *compiler = text_finish(&words, arena), *flags = from_environment("LDFLAGS", "");
    return find_or_build((Commands){arena_format(arena, "%s -w -E -dD", compiler),
                                    arena_format(arena, "%s -shared %s -lm -o", compiler, flags)},
                         arena, why);
}

const char *compile_plugin_with(const Implementation *builder, const char *source, Arena *arena,
                                Text *why) {
    const char *script =
        self_relative(arena, arena_format(arena, "ops/backends/%s", builder->compiler));
    if (access(script, X_OK) != 0) {
        text_format(why, "%s is not in this build: %s", builder->name, builder->how_to_get);
        return NULL;
    }
    Text words = {0};
    text_add_shell_word(&words, script);
    add_source(&words, source, arena);
    const char *command = text_finish(&words, arena);
    return find_or_build((Commands){command, command}, arena, why);
}
