#include "lane/shortage.h"

#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/text.h"

typedef struct Resource {
    const char *lack, *remedy;
    int limit;
    const char *command;
    rlim_t unit;
} Resource;

static const Resource files = {"too few file descriptors", "lower -j", RLIMIT_NOFILE, "-n", 1};
static const Resource threads = {"too few processes or threads, or no memory for one",
                                 "lower -j or the option threads", RLIMIT_NPROC, "-u", 1};
static const Resource memory = {"too little memory", "lower -j", RLIMIT_AS, "-v", 1024};

static const struct {
    const char *words;
    const Resource *resource;
    bool counts_at_exit;
} signs[] = {
    {"opspec: error: out of memory", &memory, true},
    {"libgomp: Thread creation failed", &threads, true},
    {"OMP: Error #34", &threads, true},
    {"Too many open files", &files},
    {"Error 24", &files}, // the same, from the loader
    {"Cannot allocate memory", &memory},
    {"cannot allocate memory for", &memory},
    {"failed to map segment", &memory},
    {"cannot map zero-fill pages", &memory},
    {"Memory allocation still failed", &memory},
    {"MemoryError", &memory},
    {"std::bad_alloc", &memory},
    {"Resource temporarily unavailable", &threads},
    {"can't start new thread", &threads},
};

static const char *describe(const Resource *resource, Arena *arena) {
    struct rlimit limit;
    if (getrlimit(resource->limit, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return arena_format(arena, "%s; %s", resource->lack, resource->remedy);
    return arena_format(arena, "%s; raise `ulimit %s` from %llu, or %s", resource->lack,
                        resource->command, (unsigned long long)(limit.rlim_cur / resource->unit),
                        resource->remedy);
}

static const char *find(const char *words, bool is_at_exit, Arena *arena) {
    for (size_t i = 0; words && i < LENGTH(signs); i++)
        if ((signs[i].counts_at_exit || !is_at_exit) && strstr(words, signs[i].words))
            return describe(signs[i].resource, arena);
    return NULL;
}

const char *shortage_in(const char *why_it_did_not_start, Arena *arena) {
    return find(why_it_did_not_start, false, arena);
}

const char *shortage_at_exit(const char *printed, Arena *arena) {
    return find(printed, true, arena);
}

bool has_file_to_spare(int open_file) {
    int copy = fcntl(open_file, F_DUPFD_CLOEXEC, 0);
    return copy >= 0 && close(copy) == 0;
}
