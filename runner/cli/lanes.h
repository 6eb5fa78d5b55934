// What the commands that run kernels share.
#pragma once

#include "cli/cli.h"
#include "lane/lane.h"

// Sets up a lane from the flags, as one of `lane_count`. False after an error.
bool configure_lane(Session *session, int lane_count, Lane *lane);

// What a lane's workers get by default: their option `threads`, and OMP_WAIT_POLICY.
int64_t threads_of_a_lane(int lane_count);
void set_wait_policy(const Flags *flags);

// From now on SIGINT, SIGTERM and SIGHUP only set what interruption() gives: 0, or the signal.
// They are passed on to the process group `group` and to Python workers, if that is above 0.
void catch_signals(pid_t group);
int interruption(void);
