#include "pool/pool.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/process.h"
#include "pool/child.h"

enum { UNITS_A_LANE = 8, LARGEST_UNIT = 256, TICK_MILLISECONDS = 100 };

// A unit should take about this long: enough to hide the round trip, and little enough to share
// the work evenly.
static const double unit_seconds = 0.01;

// A range of jobs that one lane runs, with the results that have come but are not yet taken.
typedef struct Unit {
    Range jobs; // those still to come
    Arena arena;
    Result *results;
    int result_count, taken;
} Unit;

typedef struct Slot {
    Child child;
    Unit *unit; // NULL while idle
    int64_t unit_size;
    double started;
} Slot;

typedef struct Pool {
    const PoolWork *work;
    Slot *slots;
    int bell;
    struct pollfd *watched; // one for each lane, and one for the bell
    Unit *window;           // a ring, in which units `oldest` up to `issued` are out
    int64_t window_size, oldest, issued;
    int64_t next_job;
} Pool;

static bool is_done(const Unit *unit) {
    return unit->jobs.first == unit->jobs.end;
}

static void keep(Unit *unit, Results results) {
    for (int i = 0; i < results.count; i++)
        *ARENA_PUSH(&unit->arena, unit->results, unit->result_count) = results.items[i];
}

static void issue_unit(Pool *pool, Slot *slot) {
    int64_t left = pool->work->job_count - pool->next_job;
    if (left == 0 || pool->issued - pool->oldest == pool->window_size)
        return;
    int64_t size = MAX(1, MIN(slot->unit_size, left / (2 * (int64_t)pool->work->lane_count)));
    slot->unit = &pool->window[pool->issued++ % pool->window_size];
    slot->unit->jobs = (Range){pool->next_job, pool->next_job + size};
    slot->started = clock_now();
    pool->next_job += size;
}

// Gives an idle lane a unit. Starts a lane when first needed, and again for the rest of a unit
// whose lane died.
static bool keep_busy(Pool *pool, Slot *slot) {
    if (slot->unit && slot->child.channel)
        return true;
    if (!slot->unit)
        issue_unit(pool, slot);
    if (!slot->unit)
        return true;
    if (!slot->child.channel && !child_start(&slot->child, pool->work, pool->bell))
        return false;
    child_assign(&slot->child, slot->unit->jobs);
    return true;
}

// The job that a dead lane was on is the first that it had not reported and that has results.
static void bury(const Pool *pool, Slot *slot) {
    Unit *unit = slot->unit;
    Text why = {0};
    int status = child_reap(&slot->child);
    // A batch system ends a run by signalling all of its processes, which is no case's fault.
    if (pool->work->should_stop(pool->work->context))
        return;
    describe_exit(status, &why);
    Results results = {0};
    while (!results.count && !is_done(unit))
        results = pool->work->lost(pool->work->context, unit->jobs.first++, why.data, &unit->arena);
    keep(unit, results);
    text_free(&why);
}

static void receive(const Pool *pool, Slot *slot) {
    Unit *unit = slot->unit;
    do {
        Results results;
        int64_t next_job = child_receive(&slot->child, &unit->arena, &results);
        if (!channel_is_open(slot->child.channel)) {
            bury(pool, slot);
            break;
        }
        keep(unit, results);
        unit->jobs.first = next_job;
    } while (channel_has_buffered(slot->child.channel));

    if (is_done(unit)) {
        bool was_quick = clock_now() - slot->started < unit_seconds;
        slot->unit_size =
            was_quick ? MIN(2 * slot->unit_size, LARGEST_UNIT) : (slot->unit_size + 1) / 2;
        slot->unit = NULL;
    }
}

static void watch_lanes(Pool *pool, short events) {
    for (int i = 0; i < pool->work->lane_count; i++) {
        const Channel *channel = pool->slots[i].child.channel;
        pool->watched[i] = (struct pollfd){channel ? channel->socket : -1, events, 0};
    }
}

// Until the bell rings or a lane dies, but no longer than a tick.
static void doze(Pool *pool) {
    int count = pool->work->lane_count;
    watch_lanes(pool, 0);
    pool->watched[count] = (struct pollfd){pool->bell, POLLIN, 0};
    poll(pool->watched, (nfds_t)count + 1, TICK_MILLISECONDS);
    eventfd_read(pool->bell, &(eventfd_t){0});
}

// False if no lane had anything to say.
static bool collect(Pool *pool) {
    int count = pool->work->lane_count;
    watch_lanes(pool, POLLIN);
    bool has_news = poll(pool->watched, (nfds_t)count, 0) > 0;
    for (int i = 0; i < count; i++) {
        Slot *slot = &pool->slots[i];
        if (pool->watched[i].revents && slot->unit)
            receive(pool, slot);
        else if (pool->watched[i].revents)
            child_reap(&slot->child); // it died between cases, and costs none
    }
    return has_news;
}

// Takes results in order: up to the first job that is still out, or past all such if `to_the_end`.
static void drain(Pool *pool, bool to_the_end) {
    const PoolWork *work = pool->work;
    for (; pool->oldest < pool->issued; pool->oldest++) {
        Unit *unit = &pool->window[pool->oldest % pool->window_size];
        while (unit->taken < unit->result_count)
            work->take(work->context, &unit->results[unit->taken++]);
        if (!is_done(unit) && !to_the_end)
            return;
        arena_reset(&unit->arena);
        *unit = (Unit){.arena = unit->arena};
    }
}

static PoolEnding run_until_done(Pool *pool) {
    const PoolWork *work = pool->work;
    for (double last_tick = clock_now();;) {
        for (int i = 0; i < work->lane_count && !work->should_stop(work->context); i++)
            if (!keep_busy(pool, &pool->slots[i]))
                return POOL_FAILED;
        int64_t oldest = pool->oldest;
        drain(pool, false);
        if (pool->oldest == pool->issued && pool->next_job == work->job_count)
            return POOL_FINISHED;
        if (work->should_stop(work->context))
            return POOL_STOPPED;
        // If the window has moved, an idle lane may have work now.
        if (!collect(pool) && pool->oldest == oldest)
            doze(pool);
        if (clock_now() - last_tick >= TICK_MILLISECONDS / 1000.0) {
            work->tick(work->context);
            last_tick = clock_now();
        }
    }
}

PoolEnding pool_run(const PoolWork *work) {
    // Orphaned workers, and kernels' own children, come back to be waited for.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    int bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (bell < 0)
        return POOL_FAILED;
    Arena arena = {0};
    Pool pool = {
        .work = work, .bell = bell, .window_size = (int64_t)UNITS_A_LANE * work->lane_count};
    pool.slots = ARENA_NEW(&arena, Slot, work->lane_count);
    pool.watched = ARENA_NEW(&arena, struct pollfd, work->lane_count + 1);
    pool.window = ARENA_NEW(&arena, Unit, pool.window_size);
    for (int i = 0; i < work->lane_count; i++)
        pool.slots[i].unit_size = 1;

    PoolEnding ending = run_until_done(&pool);
    int error = errno;
    collect(&pool);
    for (int i = 0; i < work->lane_count; i++)
        if (pool.slots[i].child.channel)
            child_reap(&pool.slots[i].child);
    drain(&pool, true);

    for (int64_t i = 0; i < pool.window_size; i++)
        arena_free(&pool.window[i].arena);
    arena_free(&arena);
    close(bell);
    errno = error;
    return ending;
}
