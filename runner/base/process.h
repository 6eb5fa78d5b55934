// Child processes.
#pragma once

#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "base/text.h"

// Forks a child that dies with its parent, has the default signal handlers and leaves no core.
pid_t fork_child(void);

// Likewise, but the child leads a process group, all of which dies with the parent. A terminal's
// Ctrl-C does not reach it.
pid_t fork_leader(void);

// Kills the caller and its whole process group.
_Noreturn void end_group(void);

// Puts every later child in a group like that, so that their own children end with this process.
// Gives the group's number, or -1 with errno.
pid_t gather_children(void);

// Starts a shell command, with `output` as its standard output unless that is -1. If this process
// ends first, however it does, the command is ended and the file `litter` (or NULL) removed.
// The child exits as the command does, or with 1 if that is killed.
pid_t start_command(const char *command, int output, const char *litter);

// Waits for a child to end, and gives its status as waitpid() has it.
int wait_for(pid_t child);

// Appends "died of SIGSEGV (Segmentation fault)" or "exited with status 3".
void describe_exit(int status, Text *text);

// Whether `ulimit` has set a limit on RLIMIT_AS or the like.
bool is_capped(int resource);
