#include "base/process.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

pid_t fork_child(void) {
    static const int handled[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    pid_t parent = getpid(), child = fork();
    if (child != 0)
        return child;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(1);
    for (size_t i = 0; i < LENGTH(handled); i++)
        signal(handled[i], SIG_DFL);
    // A limit of 1, unlike 0, also keeps the kernel from piping a core to a crash collector.
    setrlimit(RLIMIT_CORE, &(struct rlimit){1, 1});
    return 0;
}

int wait_for(pid_t child) {
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}

void describe_exit(int status, Text *text) {
    if (!WIFSIGNALED(status)) {
        text_format(text, "exited with status %d", WEXITSTATUS(status));
        return;
    }
    const char *name = sigabbrev_np(WTERMSIG(status));
    text_format(text, "died of SIG%s (%s)", name ? name : "RT", strsignal(WTERMSIG(status)));
}
