// Child processes.
#pragma once

#include <sys/types.h>

#include "base/text.h"

// Forks a child that dies with its parent, has the default signal handlers and leaves no core.
pid_t fork_child(void);

// Waits for a child to end, and gives its status as waitpid() has it.
int wait_for(pid_t child);

// Appends "died of SIGSEGV (Segmentation fault)" or "exited with status 3".
void describe_exit(int status, Text *text);
