#include "cli/compile.h"

#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <xxhash.h>

#include "base/self.h"

static const char *from_environment(const char *name, const char *fallback) {
    const char *value = getenv(name);
    return value && *value ? value : fallback;
}

// The variables go in unquoted, as in make, so that each can hold several words.
static void add_compiler(Text *command, const char *source, Arena *arena) {
    text_format(command, "%s -O2 -g -march=native -fPIC %s -I", from_environment("CC", "cc"),
                from_environment("CFLAGS", ""));
    text_add_shell_word(command, self_relative(arena, "runner/include"));
    text_add(command, " ");
    text_add_shell_word(command, source[0] == '-' ? arena_format(arena, "./%s", source) : source);
}

// The key covers the source as the compiler sees it, so a change in an included file, the
// compiler's version or the processor can never leave an old kernel under test.
static bool find_key(const char *compiler, const char *linking, Arena *arena, uint64_t *key) {
    FILE *expanded =
        popen(arena_format(arena, "%s -w -E -dD", compiler), "re"); // NOLINT(cert-env33-c)
    if (!expanded)
        return false;
    const char *command = arena_format(arena, "%s %s", compiler, linking);
    *key = XXH3_64bits(command, strlen(command));
    char bytes[1 << 14];
    for (size_t size; (size = fread(bytes, 1, sizeof bytes, expanded));)
        *key = XXH3_64bits_withSeed(bytes, size, *key);
    return pclose(expanded) == 0;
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
static bool build(const char *compiler, const char *linking, const char *library, Arena *arena) {
    const char *partial = arena_format(arena, "%s.%d", library, (int)getpid());
    Text command = {0};
    text_format(&command, "%s %s -o ", compiler, linking);
    text_add_shell_word(&command, partial);
    // NOLINTNEXTLINE(cert-env33-c)
    if (system(text_finish(&command, arena)) == 0 && rename(partial, library) == 0)
        return true;
    unlink(partial);
    return false;
}

const char *compile_plugin(const char *source, Arena *arena, Text *why) {
    const char *folder = make_cache_folder(arena, why);
    if (!folder)
        return NULL;
    Text words = {0};
    add_compiler(&words, source, arena);
    const char *compiler = text_finish(&words, arena);
    const char *linking = arena_format(arena, "-shared %s -lm", from_environment("LDFLAGS", ""));
    uint64_t key;
    if (find_key(compiler, linking, arena, &key)) {
        const char *library = arena_format(arena, "%s/%016" PRIx64 ".so", folder, key);
        // Extra objects or archives are not in the key, so a build that may have some is not
        // reused.
        bool is_cached = !*from_environment("LDFLAGS", "") && access(library, R_OK) == 0;
        if (is_cached || build(compiler, linking, library, arena))
            return library;
    }
    text_add(why, "it does not compile");
    return NULL;
}
