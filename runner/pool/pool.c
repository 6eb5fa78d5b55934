#include "pool/pool.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/process.h"
#include "pool/backlog.h"
#include "pool/child.h"

enum { UNITS_A_LANE = 8, LARGEST_UNIT = 256, TICK_MILLISECONDS = 100 };

// A unit should take about this long: enough to hide the round trip, and little enough to share
// the work evenly.
static const double unit_seconds = 0.01;

typedef struct Finished {
    int64_t job;
    Results results;
} Finished;

// A range of jobs that one lane runs, with the results that have come but are not yet taken.
typedef struct Unit {
    Range jobs; // those still to come
    Arena arena;
    Finished *finished;
    int finished_count, taken;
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
    int64_t dealt; // the jobs before that one, and the rest of their cohorts
    Backlog backlog;
} Pool;

static bool is_done(const Unit *unit) {
    return unit->jobs.first == unit->jobs.end;
}

// The results of a job that the unit has yet to reach go to the backlog.
static Berth find_berth(Pool *pool, Unit *unit, Progress progress) {
    if (progress.job >= progress.next_job)
        return backlog_berth(&pool->backlog, progress.job);
    Finished *finished = ARENA_PUSH(&unit->arena, unit->finished, unit->finished_count);
    finished->job = progress.job;
    return (Berth){&finished->results, &unit->arena};
}

// The next jobs, as far as they give a lane `size` to run. A cohort counts where it starts.
static Range deal(Pool *pool, int64_t size) {
    int64_t first = pool->next_job, enough = pool->dealt + size;
    for (; pool->next_job < pool->work->job_count; pool->next_job++) {
        Cohort cohort;
        find_led_cohort(pool->work, pool->next_job, &cohort);
        if (cohort.count && pool->dealt >= enough)
            break;
        pool->dealt += cohort.count;
    }
    return (Range){first, pool->next_job};
}

static void issue_unit(Pool *pool, Slot *slot) {
    int64_t left = pool->work->job_count - pool->dealt;
    if (left == 0 || pool->issued - pool->oldest == pool->window_size)
        return;
    int64_t size = MAX(1, MIN(slot->unit_size, left / (2 * (int64_t)pool->work->lane_count)));
    slot->unit = &pool->window[pool->issued++ % pool->window_size];
    slot->unit->jobs = deal(pool, size);
    slot->started = clock_now();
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

// Gives up on the cohort that the unit's next job starts. False if that has no results.
static bool lose_next(Pool *pool, Unit *unit, const char *why) {
    const PoolWork *work = pool->work;
    Cohort cohort;
    find_led_cohort(work, unit->jobs.first++, &cohort);
    bool has_results = false;
    for (int i = 0; i < cohort.count; i++) {
        Berth berth = find_berth(pool, unit, (Progress){cohort.jobs[i], unit->jobs.first});
        *berth.results = work->lost(work->context, cohort.jobs[i], why, berth.arena);
        has_results |= berth.results->count > 0;
    }
    return has_results;
}

// The job that a dead lane was on is the first that it had not reported and that has results.
static void bury(Pool *pool, Slot *slot) {
    Unit *unit = slot->unit;
    Text why = {0};
    int status = child_reap(&slot->child);
    // A batch system ends a run by signalling all of its processes, which is no case's fault.
    if (pool->work->should_stop(pool->work->context))
        return;
    describe_exit(status, &why);
    while (!is_done(unit) && !lose_next(pool, unit, why.data))
        continue;
    text_free(&why);
}

// False if the lane has died.
static bool receive_job(Pool *pool, Slot *slot) {
    Child *child = &slot->child;
    Progress progress = child_receive_progress(child);
    if (!channel_is_open(child->channel))
        return false;
    Berth berth = find_berth(pool, slot->unit, progress);
    Results results = child_receive_results(child, berth.arena);
    if (!channel_is_open(child->channel))
        return false;
    *berth.results = results;
    slot->unit->jobs.first = progress.next_job;
    return true;
}

static void receive(Pool *pool, Slot *slot) {
    Unit *unit = slot->unit;
    do {
        if (!receive_job(pool, slot)) {
            bury(pool, slot);
            break;
        }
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
        for (; unit->taken < unit->finished_count; unit->taken++) {
            backlog_release(&pool->backlog, unit->finished[unit->taken].job, work);
            take_all(work, unit->finished[unit->taken].results);
        }
        backlog_release(&pool->backlog, unit->jobs.first, work);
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
    backlog_release(&pool.backlog, INT64_MAX, work);

    for (int64_t i = 0; i < pool.window_size; i++)
        arena_free(&pool.window[i].arena);
    arena_free(&arena);
    close(bell);
    errno = error;
    return ending;
}
