#include "pool/child.h"

#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/process.h"
#include "wire/results.h"

// Waking the pool costs as much as a small case, so results gather in the socket. That holds a few
// times as many bytes, of which a message takes some more than its own.
enum { BYTES_A_RING = 64 << 10, MESSAGE_OVERHEAD = 1 << 10 };

static void code_results(Codec codec, Results *results) {
    enum { MOST_RESULTS = 1 << 16 };
    code_count(codec, &results->count, MOST_RESULTS);
    results->items = code_room(codec, results->items, results->count, sizeof(Result));
    for (int i = 0; i < results->count; i++)
        code_result(codec, &results->items[i]);
}

static bool has_failure(Results results) {
    for (int i = 0; i < results.count; i++)
        if (status_is_failure(results.items[i].status))
            return true;
    return false;
}

typedef struct Outbox {
    Channel *channel;
    int bell;
    size_t unheard; // bytes since it last rang
} Outbox;

static void report(Outbox *outbox, Progress progress, Results results, bool is_last) {
    Channel *channel = outbox->channel;
    if (!results.count && !is_last)
        return;
    CODE(sender(channel), progress);
    code_results(sender(channel), &results);
    outbox->unheard += channel->written + MESSAGE_OVERHEAD;
    channel_flush(channel);
    if (is_last || outbox->unheard >= BYTES_A_RING || has_failure(results)) {
        eventfd_write(outbox->bell, 1);
        outbox->unheard = 0;
    }
}

// Each job is reported as it ends, so that an interrupted run keeps all that had finished.
static void run_range(const PoolWork *work, Range jobs, Outbox *outbox, Arena *arena) {
    for (int64_t job = jobs.first; job < jobs.end && channel_is_open(outbox->channel); job++) {
        Cohort cohort;
        Results results[LARGEST_COHORT] = {0};
        find_led_cohort(work, job, &cohort);
        if (cohort.count)
            work->run(work->context, &cohort, results, arena);
        for (int i = 1; i < cohort.count; i++)
            report(outbox, (Progress){cohort.jobs[i], job}, results[i], false);
        report(outbox, (Progress){job, job + 1}, results[0], job + 1 == jobs.end);
        arena_reset(arena);
    }
}

static _Noreturn void serve(const PoolWork *work, int socket, int bell) {
    Channel *channel = channel_open(socket, -1);
    Arena arena = {0};
    for (;;) {
        Range jobs;
        channel_read(channel, &jobs, sizeof jobs);
        if (!channel_is_open(channel))
            end_group();
        run_range(work, jobs, &(Outbox){channel, bell}, &arena);
    }
}

bool child_start(Child *child, const PoolWork *work, int bell) {
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return false;
    // A group of its own keeps a terminal's Ctrl-C from passing for a kernel's crash, and lets one
    // signal end all under it.
    pid_t process = fork_leader();
    if (process == 0) {
        close(sockets[0]);
        serve(work, sockets[1], bell);
    }
    close(sockets[1]);
    if (process < 0) {
        close(sockets[0]);
        return false;
    }
    *child = (Child){process, channel_open(sockets[0], -1)};
    return true;
}

void child_assign(Child *child, Range jobs) {
    channel_write(child->channel, &jobs, sizeof jobs);
    channel_flush(child->channel);
}

Progress child_receive_progress(Child *child) {
    Progress progress = {0};
    channel_read(child->channel, &progress, sizeof progress);
    return progress;
}

Results child_receive_results(Child *child, Arena *arena) {
    Results results = {0};
    code_results(receiver(child->channel, arena), &results);
    return results;
}

int child_reap(Child *child) {
    kill(-child->process, SIGKILL);
    int status = wait_for(child->process);
    while (waitpid(-child->process, NULL, 0) > 0 || errno == EINTR)
        continue;
    channel_close(child->channel);
    *child = (Child){0};
    return status;
}
