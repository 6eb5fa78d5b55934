// A run of specs, which another command may go on from.
#pragma once

#include "cli/reporting.h"
#include "lane/lane.h"

// Is called after the last result, and may add more. The lane is configured, and has no workers.
typedef void AfterRun(Reporting *reporting, Lane *lane);

// By -j, or by default.
int lanes_asked_for(const Session *session);

// Gives the exit code. `after_run` may be NULL.
int run_specs(Session *session, AfterRun *after_run);
