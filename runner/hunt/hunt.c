#include "hunt/hunt.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>

#include "base/clock.h"
#include "base/process.h"
#include "hunt/sequence.h"

// For lanes to save what they have, once they are told to stop.
static const double grace_seconds = 2;

static pid_t start_lane(Hunt *hunt, int number) {
    pid_t process = fork_leader();
    if (process != 0)
        return process;
    LaneConfig *config = &hunt->lane->config;
    config->is_exploring = true;
    config->bench = false;
    config->dump = NULL;
    config->plan = NULL;
    config->seed_count = 1;
    LaneStatus *status = &hunt->shared->lanes[number];
    run_sequences(hunt, status);
    status->is_done = true;
    end_group();
}

// Only opspec's own code runs in a lane, so this is no fault of the kernel's. It is still a case
// that could not be judged.
static void save_fatal_case(Hunt *hunt, const LaneStatus *status, int exit_status) {
    Finding *finding = finding_claim(hunt->shared, (FaultSignature){fill_key(0, status->stem)});
    if (!finding)
        return;
    Text text = {0};
    describe_exit(exit_status, &text);
    finding->implementation = status->implementation;
    finding->reason = REASON_INTERNAL;
    snprintf(finding->message, sizeof finding->message, "the process that judges this case %s",
             text_string(&text));
    text_clear(&text);
    text_add(&text, status->spec);
    finding_save(hunt->shared, finding, hunt->folder, status->stem, &text);
    text_free(&text);
}

// Gives the lane's process if it still runs, that of its successor, or 0.
static pid_t poll_lane(Hunt *hunt, int number, pid_t process, bool must_end) {
    int exit_status;
    if (must_end)
        kill(-process, SIGKILL);
    if (waitpid(process, &exit_status, must_end ? 0 : WNOHANG) == 0)
        return process;
    kill(-process, SIGKILL);
    const LaneStatus *status = &hunt->shared->lanes[number];
    if (must_end || status->is_done)
        return 0;
    if (!status->spec[0]) {
        hunt->shared->lost_status = exit_status;
        return 0;
    }
    save_fatal_case(hunt, status, exit_status);
    parallel_reclaim_cores();
    pid_t successor = start_lane(hunt, number);
    return MAX(successor, 0);
}

bool hunt_run(Hunt *hunt) {
    Arena arena = {0};
    pid_t *lanes = ARENA_NEW(&arena, pid_t, hunt->lane_count);
    hunt->deadline = clock_now() + hunt->seconds;
    int running = 0;
    for (; running < hunt->lane_count; running++)
        if ((lanes[running] = start_lane(hunt, running)) < 0)
            break;
    int error = errno, started = running;
    double end = INFINITY;
    while (running) {
        nanosleep(&(struct timespec){.tv_nsec = 20 * 1000 * 1000}, NULL);
        if (hunt->watch(hunt))
            hunt->shared->is_over = true;
        if (hunt->shared->is_over)
            end = MIN(end, clock_now() + grace_seconds);
        running = 0;
        for (int i = 0; i < started; i++) {
            lanes[i] = lanes[i] ? poll_lane(hunt, i, lanes[i], clock_now() > end) : 0;
            running += lanes[i] != 0;
        }
    }
    arena_free(&arena);
    errno = error;
    return started > 0;
}

bool hunt_result(const Hunt *hunt, const Finding *finding,
                 void (*take)(void *context, const Result *result), void *context) {
    Arena arena = {0};
    Reading reading;
    const char *target =
        arena_format(&arena, "%s%s", finding->path[0] == '-' ? "./" : "", finding->path);
    bool is_read =
        reading_open_target(&reading, hunt->request, target, finding->implementation, &arena);
    if (is_read) {
        Result *result = lane_lost(&hunt->lane->config, &reading.job, "", &arena);
        result->status = reason_status(finding->reason);
        result->reason = finding->reason;
        result->message = finding->message;
        // All of its seeds, where it has several.
        Text rerun = {0};
        text_format(&rerun, "%s ", hunt->lane->config.rerun_command);
        text_add_shell_word(&rerun, target);
        text_add(&rerun, hunt->lane->config.rerun_flags);
        result->rerun = text_finish(&rerun, &arena);
        take(context, result);
    }
    reading_close(&reading);
    arena_free(&arena);
    return is_read;
}
