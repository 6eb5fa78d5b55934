#include "scheduler/scheduler.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/process.h"
#include "scheduler/child.h"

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

typedef struct Scheduler {
    const SchedulerWork *work;
    Slot *slots;
    int bell;
    struct pollfd *watched; // one for each lane, and one for the bell
    Unit *window;           // a ring, in which units `oldest` up to `issued` are out
    int64_t window_size, oldest, issued;
    int64_t next_job;
} Scheduler;

static bool is_done(const Unit *unit) {
    return unit->jobs.first == unit->jobs.end;
}

static void keep(Unit *unit, Results results) {
    for (int i = 0; i < results.count; i++)
        *ARENA_PUSH(&unit->arena, unit->results, unit->result_count) = results.items[i];
}

static void issue_unit(Scheduler *scheduler, Slot *slot) {
    int64_t left = scheduler->work->job_count - scheduler->next_job;
    if (left == 0 || scheduler->issued - scheduler->oldest == scheduler->window_size)
        return;
    int64_t size = MAX(1, MIN(slot->unit_size, left / (2 * (int64_t)scheduler->work->lane_count)));
    slot->unit = &scheduler->window[scheduler->issued++ % scheduler->window_size];
    slot->unit->jobs = (Range){scheduler->next_job, scheduler->next_job + size};
    slot->started = clock_now();
    scheduler->next_job += size;
}

// Gives an idle lane a unit. Starts a lane when first needed, and again for the rest of a unit
// whose lane died.
static bool keep_busy(Scheduler *scheduler, Slot *slot) {
    if (slot->unit && slot->child.channel)
        return true;
    if (!slot->unit)
        issue_unit(scheduler, slot);
    if (!slot->unit)
        return true;
    if (!slot->child.channel && !child_start(&slot->child, scheduler->work, scheduler->bell))
        return false;
    child_assign(&slot->child, slot->unit->jobs);
    return true;
}

// The job that a dead lane was on is the first that it had not reported and that has results.
static void bury(const Scheduler *scheduler, Slot *slot) {
    Unit *unit = slot->unit;
    Text why = {0};
    int status = child_reap(&slot->child);
    // A batch system ends a run by signalling all of its processes, which is no case's fault.
    if (scheduler->work->should_stop(scheduler->work->context))
        return;
    describe_exit(status, &why);
    Results results = {0};
    while (!results.count && !is_done(unit))
        results = scheduler->work->lost(scheduler->work->context, unit->jobs.first++, why.data,
                                        &unit->arena);
    keep(unit, results);
    text_free(&why);
}

static void receive(const Scheduler *scheduler, Slot *slot) {
    Unit *unit = slot->unit;
    do {
        Results results;
        int64_t next_job = child_receive(&slot->child, &unit->arena, &results);
        if (!channel_is_open(slot->child.channel)) {
            bury(scheduler, slot);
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

static void watch_lanes(Scheduler *scheduler, short events) {
    for (int i = 0; i < scheduler->work->lane_count; i++) {
        const Channel *channel = scheduler->slots[i].child.channel;
        scheduler->watched[i] = (struct pollfd){channel ? channel->socket : -1, events, 0};
    }
}

// Until the bell rings or a lane dies, but no longer than a tick.
static void doze(Scheduler *scheduler) {
    int count = scheduler->work->lane_count;
    watch_lanes(scheduler, 0);
    scheduler->watched[count] = (struct pollfd){scheduler->bell, POLLIN, 0};
    poll(scheduler->watched, (nfds_t)count + 1, TICK_MILLISECONDS);
    eventfd_read(scheduler->bell, &(eventfd_t){0});
}

// False if no lane had anything to say.
static bool collect(Scheduler *scheduler) {
    int count = scheduler->work->lane_count;
    watch_lanes(scheduler, POLLIN);
    bool has_news = poll(scheduler->watched, (nfds_t)count, 0) > 0;
    for (int i = 0; i < count; i++) {
        Slot *slot = &scheduler->slots[i];
        if (scheduler->watched[i].revents && slot->unit)
            receive(scheduler, slot);
        else if (scheduler->watched[i].revents)
            child_reap(&slot->child); // it died between cases, and costs none
    }
    return has_news;
}

// Takes results in order: up to the first job that is still out, or past all such if `to_the_end`.
static void drain(Scheduler *scheduler, bool to_the_end) {
    const SchedulerWork *work = scheduler->work;
    for (; scheduler->oldest < scheduler->issued; scheduler->oldest++) {
        Unit *unit = &scheduler->window[scheduler->oldest % scheduler->window_size];
        while (unit->taken < unit->result_count)
            work->take(work->context, &unit->results[unit->taken++]);
        if (!is_done(unit) && !to_the_end)
            return;
        arena_reset(&unit->arena);
        *unit = (Unit){.arena = unit->arena};
    }
}

static SchedulerEnding run_until_done(Scheduler *scheduler) {
    const SchedulerWork *work = scheduler->work;
    for (double last_tick = clock_now();;) {
        for (int i = 0; i < work->lane_count && !work->should_stop(work->context); i++)
            if (!keep_busy(scheduler, &scheduler->slots[i]))
                return SCHEDULER_FAILED;
        int64_t oldest = scheduler->oldest;
        drain(scheduler, false);
        if (scheduler->oldest == scheduler->issued && scheduler->next_job == work->job_count)
            return SCHEDULER_FINISHED;
        if (work->should_stop(work->context))
            return SCHEDULER_STOPPED;
        // If the window has moved, an idle lane may have work now.
        if (!collect(scheduler) && scheduler->oldest == oldest)
            doze(scheduler);
        if (clock_now() - last_tick >= TICK_MILLISECONDS / 1000.0) {
            work->tick(work->context);
            last_tick = clock_now();
        }
    }
}

SchedulerEnding scheduler_run(const SchedulerWork *work) {
    // Orphaned workers, and kernels' own children, come back to be waited for.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    int bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (bell < 0)
        return SCHEDULER_FAILED;
    Arena arena = {0};
    Scheduler scheduler = {
        .work = work, .bell = bell, .window_size = (int64_t)UNITS_A_LANE * work->lane_count};
    scheduler.slots = ARENA_NEW(&arena, Slot, work->lane_count);
    scheduler.watched = ARENA_NEW(&arena, struct pollfd, work->lane_count + 1);
    scheduler.window = ARENA_NEW(&arena, Unit, scheduler.window_size);
    for (int i = 0; i < work->lane_count; i++)
        scheduler.slots[i].unit_size = 1;

    SchedulerEnding ending = run_until_done(&scheduler);
    int error = errno;
    collect(&scheduler);
    for (int i = 0; i < work->lane_count; i++)
        if (scheduler.slots[i].child.channel)
            child_reap(&scheduler.slots[i].child);
    drain(&scheduler, true);

    for (int64_t i = 0; i < scheduler.window_size; i++)
        arena_free(&scheduler.window[i].arena);
    arena_free(&arena);
    close(bell);
    errno = error;
    return ending;
}
