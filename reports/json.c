// The JSON report: its totals on the first line, then a result a line.
#include "reports/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "reports/decode.h"
#include "reports/environment.h"
#include "reports/output.h"
#include "reports/report.h"

typedef struct JsonReport {
    Report report;
    Output *output;
    Text record, scratch;
} JsonReport;

// Keys are constants, which cJSON need not copy.
static cJSON *put(cJSON *object, const char *key, cJSON *value) {
    if (!cJSON_AddItemToObjectCS(object, key, value))
        out_of_memory();
    return value;
}

static cJSON *append(cJSON *array, cJSON *value) {
    if (!cJSON_AddItemToArray(array, value))
        out_of_memory();
    return value;
}

// cJSON would pass invalid UTF-8 through. The result lasts until the scratch is used again.
static const char *visible(JsonReport *json, const char *text) {
    text_clear(&json->scratch);
    text_add_visible(&json->scratch, text, strlen(text));
    return text_string(&json->scratch);
}

static cJSON *string(JsonReport *json, const char *text) {
    return text ? cJSON_CreateString(visible(json, text)) : cJSON_CreateNull();
}

static cJSON *strings(JsonReport *json, const Strings *list) {
    cJSON *array = cJSON_CreateArray();
    for (int i = 0; i < list->count; i++)
        append(array, string(json, list->items[i]));
    return array;
}

// cJSON's own printing of numbers loses bits, so they go in as finished text.
PRINTF_LIKE(1) static cJSON *raw(const char *format, ...) {
    char digits[40];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(digits, sizeof digits, format, arguments);
    va_end(arguments);
    return cJSON_CreateRaw(digits);
}

static cJSON *integer(int64_t value) {
    return raw("%" PRId64, value);
}

static cJSON *real(double value) {
    return isfinite(value) ? raw("%.17g", value) : cJSON_CreateNull();
}

static cJSON *seconds(double value) {
    return raw("%.6g", isfinite(value) ? value : 0);
}

// Seeds and hashes are strings, since many readers hold every number in a double.
static cJSON *seed(uint64_t value) {
    return raw("\"%" PRIu64 "\"", value);
}

static cJSON *hash(bool known, uint64_t value) {
    return known ? raw("\"%016" PRIx64 "\"", value) : cJSON_CreateNull();
}

static cJSON *params(JsonReport *json, const Result *result) {
    cJSON *object = cJSON_CreateObject();
    for (int i = 0; i < result->param_count; i++) {
        const Param *param = &result->params[i];
        cJSON *value =
            param->is_literal ? cJSON_CreateRaw(param->label) : string(json, param->label);
        if (!cJSON_AddItemToObject(object, visible(json, param->axis), value))
            out_of_memory();
    }
    return object;
}

static cJSON *timing(JsonReport *json, const Timing *timed) {
    cJSON *object = cJSON_CreateObject();
    put(object, "runs", integer(timed->runs));
    put(object, "clock", string(json, timed->by_device ? "device" : "host"));
    put(object, "minimum", real(timed->minimum));
    put(object, "median", real(timed->median));
    put(object, "spread", real(timed->spread));
    put(object, "ratio", real(timed->ratio));
    put(object, "bytes", real(timed->bytes));
    put(object, "gb_per_s", real(timing_gb_per_second(timed)));
    if (timed->operations > 0) {
        put(object, "operations", real(timed->operations));
        put(object, "gflop_per_s", real(timing_gflop_per_second(timed)));
    }
    return object;
}

static cJSON *error_map(JsonReport *json, const ErrorMap *map) {
    cJSON *object = cJSON_CreateObject();
    put(object, "output", string(json, map->output));
    cJSON *shape = put(object, "shape", cJSON_CreateArray());
    for (int axis = 0; axis < map->rank; axis++)
        append(shape, integer(map->shape[axis]));
    put(object, "axes", strings(json, &map->axes));
    if (map->rows.count) {
        put(object, "row_axis", integer(map->row_axis));
        put(object, "column_axis", integer(map->column_axis));
        put(object, "rows", strings(json, &map->rows));
    }
    return object;
}

static void put_case(JsonReport *json, cJSON *record, const Result *result) {
    put(record, "id", string(json, result->id));
    put(record, "spec", string(json, result->spec));
    put(record, "line", integer(result->line));
    put(record, "column", integer(result->column));
    put(record, "case", string(json, result->case_name));
    put(record, "op", string(json, result->op));
    put(record, "params", params(json, result));
    if (result->tags.count)
        put(record, "tags", strings(json, &result->tags));
    if (result->description)
        put(record, "description", string(json, result->description));
    if (result->link)
        put(record, "link", string(json, result->link));
}

static void put_outcome(JsonReport *json, cJSON *record, const Result *result) {
    put(record, "impl", string(json, result->impl));
    put(record, "kernel", string(json, result->kernel));
    put(record, "isa", string(json, result->isa));
    put(record, "emulated", cJSON_CreateBool(result->emulated));
    put(record, "status", string(json, status_name(result->status)));
    put(record, "reason", string(json, reason_name(result->reason)));
    put(record, "message", string(json, result->message));
    if (result->diagnosis)
        put(record, "diagnosis", string(json, result->diagnosis));
    if (result->excerpt)
        put(record, "excerpt", string(json, result->excerpt));
    if (result->error_map.output)
        put(record, "error_map", error_map(json, &result->error_map));
    put(record, "worst", real(result->worst));
    put(record, "trials", integer(result->trials));
    put(record, "seed", seed(result->seed));
    put(record, "input_hash", hash(result->has_input_hash, result->input_hash));
    put(record, "output_hash", hash(result->has_output_hash, result->output_hash));
    put(record, "seconds", seconds(result->seconds));
    if (result->timing.runs)
        put(record, "timing", timing(json, &result->timing));
    if (result->timing.withheld)
        put(record, "untimed", string(json, result->timing.withheld));
    put(record, "rerun", string(json, result->rerun));
}

void json_print(Text *text, cJSON *tree) {
    char *printed = cJSON_PrintBuffered(tree, 1000, false);
    if (!printed)
        out_of_memory();
    text_add(text, printed);
    cJSON_free(printed);
    cJSON_Delete(tree);
}

cJSON *json_of_result(const Result *result) {
    JsonReport json = {0};
    cJSON *record = cJSON_CreateObject();
    put_case(&json, record, result);
    put_outcome(&json, record, result);
    text_free(&json.scratch);
    return record;
}

static void json_add(Report *report, const Result *result) {
    JsonReport *json = (JsonReport *)report;
    text_clear(&json->record);
    text_add(&json->record, output_spooled(json->output) ? ",\n" : "\n");
    json_print(&json->record, json_of_result(result));
    output_spool(json->output, &json->record);
}

static cJSON *implementations(JsonReport *json, const Summary *summary) {
    cJSON *array = cJSON_CreateArray();
    for (int i = 0; i < summary->impl_count; i++) {
        const ImplSummary *impl = &summary->impls[i];
        cJSON *object = append(array, cJSON_CreateObject());
        put(object, "name", string(json, impl->name));
        put(object, "version", string(json, impl->version));
        put(object, "hardware", string(json, impl->hardware));
        put(object, "emulated", cJSON_CreateBool(impl->emulated));
        put(object, "unavailable", string(json, impl->unavailable));
    }
    return array;
}

static cJSON *environment(JsonReport *json, const Summary *summary) {
    Arena arena = {0};
    Environment machine = environment_of(summary, &arena);
    cJSON *object = cJSON_CreateObject();
    put(object, "opspec", string(json, machine.opspec));
    put(object, "os", string(json, machine.os));
    put(object, "architecture", string(json, machine.architecture));
    put(object, "processor", string(json, machine.processor));
    put(object, "implementations", implementations(json, summary));
    arena_free(&arena);
    return object;
}

static cJSON *shard(const Shard *part) {
    cJSON *object = cJSON_CreateObject();
    put(object, "index", integer(part->index));
    put(object, "count", integer(part->count));
    put(object, "plan", hash(true, part->plan));
    return object;
}

static cJSON *heading(JsonReport *json, const Summary *summary) {
    cJSON *object = cJSON_CreateObject();
    put(object, "opspec_report", integer(REPORT_FORMAT_VERSION));
    put(object, "complete", cJSON_CreateBool(summary->complete));
    if (summary->gaps)
        put(object, "gaps", string(json, summary->gaps));
    if (summary->shard.count)
        put(object, "shard", shard(&summary->shard));
    put(object, "seed", seed(summary->seed));
    put(object, "required", strings(json, &summary->required));
    if (summary->plugins.count)
        put(object, "plugins", strings(json, &summary->plugins));
    put(object, "seconds", seconds(summary->seconds));
    put(object, "environment", environment(json, summary));
    cJSON *counts = put(object, "summary", cJSON_CreateObject());
    for (Status status = 0; status < STATUS_COUNT; status++)
        put(counts, status_name(status), integer(summary->counts.by_status[status]));
    return object;
}

cJSON *json_of_run(const Summary *summary) {
    JsonReport json = {0};
    cJSON *object = heading(&json, summary);
    text_free(&json.scratch);
    return object;
}

static bool json_finish(Report *report, const Summary *summary, Text *why) {
    JsonReport *json = (JsonReport *)report;
    Text *text = &json->record;
    text_clear(text);
    json_print(text, json_of_run(summary));
    text->length--; // reopens the object, for the results to join it
    text_add(text, ",\"results\":[");
    output_write(json->output, text);
    output_copy(json->output, 0, output_spooled(json->output));
    text_clear(text);
    text_add(text, "\n]}\n");
    output_write(json->output, text);

    bool written = output_finish(json->output, why);
    text_free(&json->record);
    text_free(&json->scratch);
    free(json);
    return written;
}

Report *json_report_open(const char *path, Text *why) {
    Output *output = output_open(path, why);
    if (!output)
        return NULL;
    JsonReport *json = malloc(sizeof *json);
    if (!json)
        out_of_memory();
    *json = (JsonReport){.report = {.add = json_add, .finish = json_finish}, .output = output};
    return &json->report;
}
