#pragma once

#include "lane/remote.h"
#include "spec/case.h"

// Runs the reference as an implementation: in the lane, with its results rounded and stored.
Exchange local_call(const Case *test_case, const Precision *precision, double timeout,
                    Arena *arena);
