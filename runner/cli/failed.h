// --failed: the failures of an earlier report, each with the seed that it failed on.
#pragma once

#include "cli/cli.h"
#include "lane/lane.h"

// Narrows the request to them, and takes the report's seed unless one is given. False after an
// error.
bool session_select_failed(Session *session);

// Once the plan's results are counted.
void session_warn_of_unselected(Session *session, int64_t result_count);

// A lane runs a job on one seed, but its implementations may have failed on several. This takes
// those from the front of `rest` that share one, and sets it. It takes all without --failed.
Job job_take_by_seed(const Session *session, Job *rest, LaneConfig *config, Arena *arena);

// As lane_run(), on those seeds.
Result *lane_run_by_seed(const Session *session, Lane *lane, const Job *job, Arena *arena);
