#include "cli/machine.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

// A cgroup's file holds "max", a number, or a quota and its period.
static double read_limit(const char *path) {
    char line[64] = "";
    FILE *file = fopen(path, "re");
    if (!file)
        return INFINITY;
    char *rest = fgets(line, sizeof line, file);
    fclose(file);
    double limit = rest ? strtod(line, &rest) : 0, period = rest ? strtod(rest, NULL) : 0;
    if (limit <= 0)
        return INFINITY;
    return period > 0 ? limit / period : limit;
}

// The tightest limit of this process's cgroup (version 2) and those above it.
static double cgroup_limit(const char *name) {
    char group[4096] = "";
    FILE *file = fopen("/proc/self/cgroup", "re");
    while (file && fgets(group, sizeof group, file) && strncmp(group, "0::", 3) != 0)
        continue;
    if (file)
        fclose(file);
    group[strcspn(group, "\n")] = '\0';
    char *folder = strncmp(group, "0::", 3) == 0 ? group + 3 : group + strlen(group);

    double limit = INFINITY;
    Text path = {0};
    for (char *slash = folder + strlen(folder); slash; slash = strrchr(folder, '/')) {
        *slash = '\0';
        text_clear(&path);
        text_format(&path, "/sys/fs/cgroup%s/%s", folder, name);
        limit = fmin(limit, read_limit(path.data));
    }
    text_free(&path);
    return limit;
}

int machine_cores(void) {
    cpu_set_t allowed;
    double cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                       ? CPU_COUNT(&allowed)
                       : (double)sysconf(_SC_NPROCESSORS_ONLN);
    return (int)fmax(1, fmin(cores, ceil(cgroup_limit("cpu.max"))));
}

double machine_memory(void) {
    double physical = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double version_1 = read_limit("/sys/fs/cgroup/memory/memory.limit_in_bytes");
    return fmin(physical, fmin(cgroup_limit("memory.max"), version_1));
}
