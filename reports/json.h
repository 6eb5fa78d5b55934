// The JSON report's objects, for another writer to take apart. Their strings are made visible.
#pragma once

#include <cjson/cJSON.h>

#include "result/summary.h"

cJSON *json_of_result(const Result *result);
cJSON *json_of_run(const Summary *summary); // all of the report but its results

// Appends a tree on one line, and deletes it.
void json_print(Text *text, cJSON *tree);
