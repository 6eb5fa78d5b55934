// From results and summaries to the objects of the JSON report. Their strings are made visible.
#pragma once

#include <cjson/cJSON.h>

#include "result/summary.h"

enum { REPORT_FORMAT_VERSION = 1 };

cJSON *json_of_result(const Result *result);
cJSON *json_of_run(const Summary *summary); // all of the report but its results

// Each takes `value` over, and gives it. `key` is not copied.
cJSON *json_put(cJSON *object, const char *key, cJSON *value);
cJSON *json_append(cJSON *array, cJSON *value);

cJSON *json_string(Text *scratch, const char *text, size_t length);

// Appends a tree on one line, and deletes it.
void json_print(Text *text, cJSON *tree);
