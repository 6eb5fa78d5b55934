#include "spec/paths.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

bool path_ends_with(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

bool path_is_quotable(const char *path) {
    return path_ends_with(path, ".yaml") || path_ends_with(path, ".yml") ||
           path_ends_with(path, ".json");
}

const char *path_beside(const char *folder, const char *name, Arena *arena) {
    return name[0] == '/' ? name : arena_format(arena, "%s/%s", folder, name);
}

// The parts of an absolute path, with "." and ".." worked out as text.
static Strings parts_of(const char *path, Arena *arena) {
    Strings parts = strings_split(arena, path, "/");
    int kept = 0;
    for (int i = 0; i < parts.count; i++) {
        if (strcmp(parts.items[i], "..") == 0)
            kept -= kept > 0;
        else if (strcmp(parts.items[i], ".") != 0)
            parts.items[kept++] = parts.items[i];
    }
    parts.count = kept;
    return parts;
}

static const char *relative_to(const char *folder, const char *path, Arena *arena) {
    Strings from = parts_of(folder, arena), to = parts_of(path, arena);
    int shared = 0;
    while (shared < MIN(from.count, to.count) && strcmp(from.items[shared], to.items[shared]) == 0)
        shared++;
    Text text = {0};
    for (int i = shared; i < from.count; i++)
        text_add(&text, "../");
    for (int i = shared; i < to.count; i++) {
        // So that an id is never taken for a flag.
        if (!text.length && to.items[i][0] == '-')
            text_add(&text, "./");
        text_format(&text, "%s%s", to.items[i], i + 1 < to.count ? "/" : "");
    }
    return text_finish(&text, arena);
}

static bool lies_under(const char *path, const char *folder) {
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && path[length] == '/';
}

// Links are kept as written, since where they lead differs between machines. They are resolved
// only where the written path would not find the file, or reaches it by a detour.
const char *path_shown(Store *store, const char *path) {
    const char *here = store->current_folder;
    const char *written = relative_to(here, path_beside(here, path, &store->arena), &store->arena);
    char real[PATH_MAX], found[PATH_MAX];
    if (!realpath(path, real))
        return written;
    bool is_detour = strncmp(written, "../", 3) == 0 && lies_under(real, here);
    if (is_detour || !realpath(written, found) || strcmp(real, found) != 0)
        return relative_to(here, real, &store->arena);
    return written;
}

const char *path_folder(Store *store, const char *path) {
    char real[PATH_MAX];
    if (!realpath(path, real))
        return store->current_folder;
    size_t length = (size_t)(strrchr(real, '/') - real);
    return arena_substring(&store->arena, real, MAX(length, 1));
}

const char *path_permitted(Store *store, const char *folder, const Node *name) {
    Arena scratch = {0};
    char real[PATH_MAX];
    struct stat status;
    bool exists = realpath(path_beside(folder, name->text, &scratch), real) && !stat(real, &status);
    int error = errno;
    arena_free(&scratch);

    if (!exists)
        diagnostic_hint(
            REJECT(store, name, "cannot read %s: %s", node_quote(name).text, strerror(error)),
            "a path is relative to the spec");
    else if (!lies_under(real, folder) && !lies_under(real, store->current_folder))
        REJECT(store, name, "%s lies outside both the spec's folder and the current one",
               node_quote(name).text);
    else if (!S_ISREG(status.st_mode))
        REJECT(store, name, "%s is not a regular file", node_quote(name).text);
    else
        return arena_string(&store->arena, real);
    return NULL;
}
