#include "base/process.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

// Tells a child that has something to clear away that its parent has ended.
enum { ORPHANED = SIGUSR1 };
enum { GRACE_SECONDS = 2, CANNOT_RUN = 127 };

static pid_t gathering; // the group that children join, or 0

pid_t fork_child(void) {
    static const int handled[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE, ORPHANED};
    pid_t parent = getpid(), child = fork();
    if (child != 0)
        return child;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(1);
    if (gathering)
        setpgid(0, gathering);
    for (size_t i = 0; i < LENGTH(handled); i++)
        signal(handled[i], SIG_DFL);
    // A limit of 1, unlike 0, also keeps the kernel from piping a core to a crash collector.
    setrlimit(RLIMIT_CORE, &(struct rlimit){1, 1});
    return 0;
}

void end_group(void) {
    kill(-getpid(), SIGKILL);
    _exit(1);
}

static void on_orphaned(int number) {
    (void)number;
    end_group();
}

pid_t fork_leader(void) {
    pid_t child = fork_child();
    // Both sides set the group, since either may run first.
    if (child >= 0)
        setpgid(child, 0);
    if (child == 0) {
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        sigaction(ORPHANED, &(struct sigaction){.sa_handler = on_orphaned}, NULL);
        prctl(PR_SET_PDEATHSIG, ORPHANED);
    }
    return child;
}

pid_t gather_children(void) {
    pid_t leader = fork_leader();
    if (leader != 0) {
        gathering = MAX(leader, 0);
        return leader;
    }
    sigset_t all_but_one;
    sigfillset(&all_but_one);
    sigdelset(&all_but_one, ORPHANED);
    for (;;)
        sigsuspend(&all_but_one);
}

// SIGTERM first, on which a compiler removes its temporary files.
static void end_command(pid_t shell) {
    kill(-shell, SIGTERM);
    double deadline = clock_now() + GRACE_SECONDS;
    while (waitpid(-shell, NULL, WNOHANG) >= 0 && clock_now() < deadline)
        poll(NULL, 0, 1);
    kill(-shell, SIGKILL);
}

static _Noreturn void supervise(const char *command, int output, const char *litter) {
    sigset_t awaited, before;
    sigemptyset(&awaited);
    const int numbers[] = {SIGCHLD, ORPHANED, SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < LENGTH(numbers); i++)
        sigaddset(&awaited, numbers[i]);
    sigprocmask(SIG_BLOCK, &awaited, &before);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t shell = fork_child();
    if (shell < 0)
        _exit(CANNOT_RUN);
    setpgid(shell, 0);
    if (shell == 0) {
        sigprocmask(SIG_SETMASK, &before, NULL);
        signal(SIGTTOU, SIG_IGN); // it writes to the terminal from outside the foreground group
        if (output >= 0)
            dup2(output, STDOUT_FILENO);
        execl("/bin/sh", "sh", "-c", command, (char *)NULL);
        _exit(CANNOT_RUN);
    }
    for (int number, status; sigwait(&awaited, &number) == 0 && number == SIGCHLD;)
        if (waitpid(shell, &status, WNOHANG) == shell)
            _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 1);
    end_command(shell);
    if (litter)
        unlink(litter);
    _exit(1);
}

pid_t start_command(const char *command, int output, const char *litter) {
    pid_t supervisor = fork_leader();
    if (supervisor == 0)
        supervise(command, output, litter);
    return supervisor;
}

int wait_for(pid_t child) {
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}

bool is_capped(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
}

void describe_exit(int status, Text *text) {
    if (!WIFSIGNALED(status)) {
        text_format(text, "exited with status %d", WEXITSTATUS(status));
        return;
    }
    const char *name = sigabbrev_np(WTERMSIG(status));
    text_format(text, "died of SIG%s (%s)", name ? name : "RT", strsignal(WTERMSIG(status)));
}
