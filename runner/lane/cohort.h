// Admits the entries of jobs that differ only in layout, and runs them in as few bouts as the
// memory budget allows. What is decided of a job does not depend on the others.
#pragma once

#include "lane/entry.h"

// `entries` are those of all the jobs, in order. The bout is pointed to one job's case at a time.
void cohort_run(Bout *bout, Job *jobs, int job_count, Entry *entries);
