#include "hunt/hunt.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>

#include "base/clock.h"
#include "base/process.h"
#include "hunt/episode.h"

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
    LaneNote *note = &hunt->ledger->notes[number];
    run_episodes(hunt, note);
    note->is_done = true;
    end_group();
}

// Only opspec's own code runs in a lane, so this is no fault of the kernel's. It is still a case
// that could not be judged.
static void save_fatal_case(Hunt *hunt, const LaneNote *note, int status) {
    Finding *finding = ledger_claim(hunt->ledger, (Symptom){fill_key(0, note->stem)});
    if (!finding)
        return;
    Text text = {0};
    describe_exit(status, &text);
    finding->implementation = note->implementation;
    finding->reason = REASON_INTERNAL;
    snprintf(finding->message, sizeof finding->message, "the process that judges this case %s",
             text_string(&text));
    text_clear(&text);
    text_add(&text, note->spec);
    ledger_save(hunt->ledger, finding, hunt->folder, note->stem, &text);
    text_free(&text);
}

// Gives the lane's process if it still runs, that of its successor, or 0.
static pid_t tend_lane(Hunt *hunt, int number, pid_t process, bool must_end) {
    int status;
    if (must_end)
        kill(-process, SIGKILL);
    if (waitpid(process, &status, must_end ? 0 : WNOHANG) == 0)
        return process;
    kill(-process, SIGKILL);
    const LaneNote *note = &hunt->ledger->notes[number];
    if (must_end || note->is_done)
        return 0;
    if (!note->spec[0]) {
        hunt->ledger->lost_status = status;
        return 0;
    }
    save_fatal_case(hunt, note, status);
    parallel_reclaim_cores();
    return MAX(start_lane(hunt, number), 0);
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
            hunt->ledger->is_over = true;
        if (hunt->ledger->is_over)
            end = MIN(end, clock_now() + grace_seconds);
        running = 0;
        for (int i = 0; i < started; i++) {
            lanes[i] = lanes[i] ? tend_lane(hunt, i, lanes[i], clock_now() > end) : 0;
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
