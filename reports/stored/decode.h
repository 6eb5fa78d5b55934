// From the JSON that encode.c makes back to results and summaries.
#pragma once

#include <cjson/cJSON.h>

#include "result/summary.h"

enum { MOST_IMPLEMENTATIONS = 1000 };

// Each gives NULL, or what is wrong. What it fills in points into the tree and the arena.
const char *decode_heading(const cJSON *tree, Summary *heading, Arena *arena);
const char *decode_result(const cJSON *tree, const Summary *heading, Result *result, Arena *arena);
