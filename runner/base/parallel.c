#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/arena.h"

enum { MOST_PARTS = 256, MOST_PROCESSES = 1024, STACK_SIZE = 8 << 20 };

// The cores that one process works on, so that they can be taken back if it dies.
typedef struct Holding {
    atomic_int process, cores;
} Holding;

typedef struct Ledger {
    atomic_int idle; // below 0 if more processes work than there are cores
    Holding holdings[MOST_PROCESSES];
} Ledger;

static Ledger own_ledger, *ledger = &own_ledger;
static Holding *holding = own_ledger.holdings;
static int most_threads = MOST_PARTS;

void parallel_share_cores(int cores) {
    ledger = mmap(NULL, sizeof *ledger, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (ledger == MAP_FAILED)
        out_of_memory();
    ledger->idle = cores;
}

void parallel_limit_threads(int threads) {
    most_threads = threads;
}

void parallel_occupy_core(void) {
    for (int i = 0; i < MOST_PROCESSES && !holding->process; i++)
        if (atomic_compare_exchange_strong(&ledger->holdings[i].process, &(int){0}, getpid()))
            holding = &ledger->holdings[i];
    holding->cores++;
    ledger->idle--;
}

void parallel_vacate_core(void) {
    holding->cores--;
    ledger->idle++;
}

void parallel_reclaim_cores(void) {
    for (Holding *other = ledger->holdings; other < ledger->holdings + MOST_PROCESSES; other++) {
        if (other->process && kill(other->process, 0) != 0) {
            ledger->idle += atomic_exchange(&other->cores, 0);
            other->process = 0;
        }
    }
}

int parallel_idle_cores(void) {
    int cores = ledger->idle;
    return MAX(cores, 0);
}

void parallel_set_idle_cores(int cores) {
    ledger->idle = cores;
}

static int64_t part_size(Loop loop) {
    int64_t grains = DIVIDE_UP(loop.count, loop.grain);
    return DIVIDE_UP(grains, MOST_PARTS) * loop.grain;
}

int parallel_part_count(Loop loop) {
    if (loop.count <= loop.grain)
        return loop.count > 0;
    return (int)DIVIDE_UP(loop.count, part_size(loop));
}

typedef struct Team {
    Loop loop;
    void (*work)(Part part, void *context);
    void *context;
    int part_count;
    atomic_int next;
    cpu_set_t allowed; // the caller's cores, once it has a helper
} Team;

static bool do_next_part(Team *team) {
    int number = team->next++;
    if (number >= team->part_count)
        return false;
    int64_t size = part_size(team->loop), first = number * size;
    team->work((Part){number, first, MIN(first + size, team->loop.count)}, team->context);
    return true;
}

static void *help(void *context) {
    Team *team = context;
    sched_setaffinity(0, sizeof team->allowed, &team->allowed);
    while (ledger->idle >= 0 && do_next_part(team))
        continue;
    parallel_vacate_core();
    return NULL;
}

// In a virtual machine, Linux often lets a new thread wait for milliseconds on its maker's core
// rather than wake an idle one.
static void start_elsewhere(Team *team, pthread_attr_t *attributes) {
    if (!CPU_COUNT(&team->allowed))
        sched_getaffinity(0, sizeof team->allowed, &team->allowed);
    cpu_set_t others = team->allowed;
    CPU_CLR(sched_getcpu(), &others);
    if (CPU_COUNT(&others))
        pthread_attr_setaffinity_np(attributes, sizeof others, &others);
}

static bool recruit(Team *team, pthread_t *thread) {
    int cores = ledger->idle;
    if (cores <= 0 || !atomic_compare_exchange_strong(&ledger->idle, &cores, cores - 1))
        return false;
    holding->cores++;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    start_elsewhere(team, &attributes);
    bool has_started = pthread_create(thread, &attributes, help, team) == 0;
    pthread_attr_destroy(&attributes);
    if (!has_started)
        parallel_vacate_core();
    return has_started;
}

void parallel_for(Loop loop, void (*work)(Part part, void *context), void *context) {
    Team team = {loop, work, context, parallel_part_count(loop)};
    pthread_t helpers[MOST_PARTS];
    int count = 0;
    do { // other cases may end meanwhile, and leave their cores
        while (count + 1 < most_threads && count + 1 < team.part_count - team.next &&
               recruit(&team, &helpers[count]))
            count++;
    } while (do_next_part(&team));
    for (int i = 0; i < count; i++)
        pthread_join(helpers[i], NULL);
}
