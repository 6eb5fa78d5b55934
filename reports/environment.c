#include "reports/environment.h"

#include <stdio.h>
#include <sys/utsname.h>

static const char *processor_name(Arena *arena) {
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file)
        return NULL;
    char line[256], name[256];
    const char *found = NULL;
    while (!found && fgets(line, sizeof line, file))
        if (sscanf(line, "model name : %255[^\n]", name) == 1)
            found = arena_string(arena, name);
    fclose(file);
    return found;
}

Environment environment_of(const Summary *summary, Arena *arena) {
    if (summary->environment)
        return *summary->environment;
    struct utsname system = {0};
    uname(&system);
    return (Environment){
        .opspec = OPSPEC_VERSION,
        .os = arena_format(arena, "%s %s", system.sysname, system.release),
        .architecture = arena_string(arena, system.machine),
        .processor = processor_name(arena),
    };
}
