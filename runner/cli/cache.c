#include "cli/cache.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include <xxhash.h>

#include "base/words.h"

// A library that a later build has superseded may still be in use by a run.
enum { SUPERSEDED_SECONDS = 24 * 60 * 60 };

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool make_writable(const char *folder) {
    return (mkdir(folder, S_IRWXU) == 0 || errno == EEXIST) && access(folder, W_OK | X_OK) == 0;
}

// Anyone may have made a folder of this name, and its libraries are going to be run.
static bool is_private(const char *folder) {
    struct stat status;
    return lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH));
}

const char *cache_folder(Arena *arena, Text *why) {
    const char *parent = setting("XDG_CACHE_HOME");
    if (!parent && setting("HOME"))
        parent = arena_format(arena, "%s/.cache", setting("HOME"));
    if (parent) {
        const char *folder = arena_format(arena, "%s/opspec/", parent);
        mkdir(parent, S_IRWXU);
        if (make_writable(folder))
            return arena_substring(arena, folder, strlen(folder) - 1);
    }
    const char *temporary = setting("TMPDIR") ? setting("TMPDIR") : P_tmpdir;
    const char *spare = arena_format(arena, "%s/opspec-%u", temporary, (unsigned)geteuid());
    if (make_writable(spare) && is_private(spare))
        return spare;
    text_format(why, "neither the cache nor %s can hold it once compiled; set XDG_CACHE_HOME",
                spare);
    return NULL;
}

// The path that the library belongs under, or NULL if it cannot be read.
static const char *place_of(const char *folder, uint64_t key, const char *library, Arena *arena) {
    FILE *file = fopen(library, "re");
    if (!file)
        return NULL;
    uint64_t hash = 0;
    char bytes[1 << 14];
    for (size_t size; (size = fread(bytes, 1, sizeof bytes, file));)
        hash = XXH3_64bits_withSeed(bytes, size, hash);
    fclose(file);
    return arena_format(arena, "%s/%016" PRIx64 "-%016" PRIx64 ".so", folder, key, hash);
}

static Strings list_entries(const char *folder, uint64_t key, Arena *arena) {
    const char *start = arena_format(arena, "%016" PRIx64 "-", key);
    Strings paths = {0};
    DIR *listing = opendir(folder);
    if (!listing)
        return paths;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (strncmp(entry->d_name, start, strlen(start)) == 0)
            strings_add(&paths, arena, arena_format(arena, "%s/%s", folder, entry->d_name));
    closedir(listing);
    return paths;
}

const char *cache_find(const char *folder, uint64_t key, Arena *arena) {
    Strings paths = list_entries(folder, key, arena);
    for (int i = 0; i < paths.count; i++) {
        if (texts_equal(paths.items[i], place_of(folder, key, paths.items[i], arena)))
            return paths.items[i];
        remove(paths.items[i]);
    }
    return NULL;
}

const char *cache_add(const char *folder, uint64_t key, const char *library, Arena *arena) {
    const char *place = place_of(folder, key, library, arena);
    if (!place || rename(library, place) != 0)
        return NULL;
    Strings paths = list_entries(folder, key, arena);
    for (int i = 0; i < paths.count; i++) {
        struct stat status;
        if (strcmp(paths.items[i], place) != 0 && stat(paths.items[i], &status) == 0 &&
            time(NULL) - status.st_mtime > SUPERSEDED_SECONDS)
            unlink(paths.items[i]);
    }
    return place;
}
