#include "scheduler/child.h"

#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/process.h"
#include "wire/results.h"

// Waking the scheduler costs as much as a small case, so results gather in the socket. That holds a
// few times as many bytes, of which a message takes some more than its own.
enum { BYTES_A_RING = 64 << 10, MESSAGE_OVERHEAD = 1 << 10 };

static void code_progress(Codec codec, int64_t *next_job, Results *results) {
    enum { MOST_RESULTS = 1 << 16 };
    CODE(codec, *next_job);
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

// Each job is reported as it ends, so that an interrupted run keeps all that had finished.
static void run_range(const SchedulerWork *work, Range jobs, Channel *channel, int bell,
                      Arena *arena) {
    size_t unheard = 0;
    for (int64_t job = jobs.first; job < jobs.end && channel_is_open(channel); job++) {
        Results results = work->run(work->context, job, arena);
        bool is_last = job + 1 == jobs.end;
        if (results.count || is_last) {
            code_progress(sender(channel), &(int64_t){job + 1}, &results);
            unheard += channel->written + MESSAGE_OVERHEAD;
            channel_flush(channel);
        }
        if (is_last || unheard >= BYTES_A_RING || has_failure(results)) {
            eventfd_write(bell, 1);
            unheard = 0;
        }
        arena_reset(arena);
    }
}

static _Noreturn void serve(const SchedulerWork *work, int socket, int bell) {
    Channel *channel = channel_open(socket, -1);
    Arena arena = {0};
    for (;;) {
        Range jobs;
        channel_read(channel, &jobs, sizeof jobs);
        if (!channel_is_open(channel))
            end_group();
        run_range(work, jobs, channel, bell, &arena);
    }
}

bool child_start(Child *child, const SchedulerWork *work, int bell) {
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

int64_t child_receive(Child *child, Arena *arena, Results *results) {
    int64_t next_job = 0;
    *results = (Results){0};
    code_progress(receiver(child->channel, arena), &next_job, results);
    return next_job;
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
