#include "base/self.h"

#include <libgen.h>
#include <limits.h>
#include <unistd.h>

const char *self_relative(Arena *arena, const char *path) {
    char program[PATH_MAX] = "";
    ssize_t length = readlink("/proc/self/exe", program, sizeof program - 1);
    return arena_format(arena, "%s/%s", length > 0 ? dirname(program) : ".", path);
}
