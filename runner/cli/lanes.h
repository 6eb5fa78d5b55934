// What the commands that run kernels share.
#pragma once

#include "cli/cli.h"
#include "lane/lane.h"

// Sets up a lane from the flags, as one of `lane_count`. False after an error.
bool configure_lane(Session *session, int lane_count, Lane *lane);

// From now on SIGINT and SIGTERM only set what interruption() gives: 0, or the signal.
void catch_signals(void);
int interruption(void);
