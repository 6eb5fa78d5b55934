#include "worker/openmp.h"

#include <stdatomic.h>
#include <sys/stat.h>

#include "worker/exports.h"

// What a compiler makes of `#pragma omp parallel`.
typedef void Parallel(void (*body)(void *), void *context, unsigned threads, unsigned flags);

typedef struct Survey {
    FloatMode *modes;
    atomic_int count;
} Survey;

static void add_own_mode(void *context) {
    Survey *survey = context;
    survey->modes[survey->count++] = float_mode();
}

static int count_threads(void) {
    struct stat tasks;
    return stat("/proc/self/task", &tasks) == 0 ? (int)tasks.st_nlink - 2 : 1;
}

bool openmp_mode_compare(void *module, FloatMode from, FloatMode earlier, Text *change) {
    // A team smaller than the kernel's would end threads that may hold its scratch memory. So it is
    // as large as the process, less the threads that the last team has shown to be others.
    static int others;
    Parallel *parallel = (Parallel *)exports_find(module, "GOMP_parallel");
    int team = parallel ? count_threads() - others : 0;
    if (team < 2)
        return false;
    Arena arena = {0};
    Survey survey = {ARENA_NEW(&arena, FloatMode, team)};
    parallel(add_own_mode, &survey, (unsigned)team, 0);
    others = count_threads() - survey.count;
    Text unused = {0};
    bool differs = false;
    for (int i = 0; !differs && i < survey.count; i++)
        differs = float_mode_compare(earlier, survey.modes[i], &unused) &&
                  float_mode_compare(from, survey.modes[i], change);
    if (differs)
        text_add(change, " in a thread of OpenMP");
    text_free(&unused);
    arena_free(&arena);
    return differs;
}
