#include "reports/stored/series.h"

#include <string.h>

static int current_place(const Series *series) {
    return shard_of(series->rank, series->shard_count) - 1;
}

static void start(Series *series) {
    for (int i = 0; i < series->shard_count; i++) {
        series->waiting[i] = series->readers[i] ? report_reader_next(series->readers[i]) : NULL;
        series->unfinished += series->waiting[i] != NULL;
    }
}

static size_t job_length(const Result *result) {
    return (size_t)(strrchr(result->id, '@') - result->id) + 1;
}

// A job's results stand together in one shard, and the next job is in another.
static void advance(Series *series) {
    const Result *next = series->waiting[current_place(series)] =
        report_reader_next(series->reader);
    series->unfinished -= !next;
    if (!next || strncmp(next->id, series->job.data, series->job.length) != 0)
        series->rank++;
}

const Result *series_next(Series *series) {
    if (series->reader)
        advance(series);
    else
        start(series);
    if (!series->unfinished)
        return NULL;
    while (!series->waiting[current_place(series)])
        series->rank++;
    const Result *result = series->waiting[current_place(series)];
    series->reader = series->readers[current_place(series)];
    text_clear(&series->job);
    text_add_bytes(&series->job, result->id, job_length(result));
    return result;
}

void series_free(Series *series) {
    text_free(&series->job);
}
