// A worker process, as its lane sees it.
#pragma once

#include <sys/types.h>

#include "operator/implementation.h"
#include "wire/messages.h"

typedef struct Remote {
    const Implementation *implementation;
    Greeting greeting;
    Arena arena;

    pid_t process;
    Channel *channel;     // NULL unless it is running
    int64_t served;       // requests since it started
    double start_seconds; // spent on all of its starts
    Text last_case, case_before;
} Remote;

// Starts the worker and takes its greeting. Unless that says it is ready, no process is left.
// `options` are the process-wide ones. The remote starts as {.implementation = ...}.
void remote_start(Remote *remote, const Attr *options);

// Whether its starts have cost so little that it is worth replacing on a mere suspicion.
bool remote_is_cheap(const Remote *remote);

// Notes which case it has run, and gives the last other one, or else this, for a message.
const char *remote_note_case(Remote *remote, const char *id, Arena *arena);

// Kills the worker, if it runs, and keeps its greeting.
void remote_stop(Remote *remote);
void remote_free(Remote *remote);

typedef enum Ending { ENDING_REPLIED, ENDING_CRASHED, ENDING_TIMED_OUT } Ending;

// How one run of a kernel went. After a crash or a timeout, reply.message says what happened.
typedef struct Exchange {
    Ending ending;
    Reply reply;
    Tensor *outputs;      // one for each slot of the call, with data if the kernel succeeded
    bool has_choice;      // of the reference: at a tie, other outputs would be as right
    const char *printed;  // the end of what the kernel printed, or NULL
    bool was_fresh;       // the worker had run nothing before
    const char *previous; // if it had, the last other case
} Exchange;

// A worker that crashes or hangs is stopped, and so is a cheap one that writes where it must not.
Exchange remote_call(Remote *remote, const Request *request, double timeout, Arena *arena);

// What stands for a run if the worker could not be started again.
Exchange remote_absence(const Remote *remote, Arena *arena);
