#include "worker/stopwatch.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "worker/mirror.h"
#include "worker/module.h"

enum { FEWEST_SAMPLES = 5, MOST_SAMPLES = 101, LARGEST_BATCH = 1 << 22, IDLE_READINGS = 9 };

// A sample is a batch of runs that lasts far longer than a clock's step or a GPU's round trip.
static const double sample_seconds = 1e-3;
static const double warm_up_seconds = 0.02, sampling_seconds = 0.1;
static const double least_seconds = 1e-10;

typedef struct Stopwatch {
    Binding *binding;
    const opspec_kernel *kernel;
    const opspec_device *timer; // NULL for the host's clock
    const char **originals;     // of each buffer that is written; else NULL
    bool eats_its_data;         // a run changes what the next one would read
    double idle_seconds;        // what timing no run at all gives
    int status;
} Stopwatch;

static bool is_read_and_written(const Buffer *buffer) {
    return buffer->is_written && operand_is_sent(&buffer->operand);
}

// Beside a GPU, the host's copy stays as it was until the last download.
static void keep_originals(Stopwatch *watch, Arena *arena) {
    const Binding *binding = watch->binding;
    watch->originals = ARENA_NEW(arena, const char *, binding->buffer_count);
    for (int i = 0; i < binding->buffer_count; i++) {
        const Buffer *buffer = binding->buffers[i];
        const Fenced *memory = &buffer->memory;
        if (buffer->owner || !buffer->is_written || !memory->body_size)
            continue;
        watch->originals[i] =
            buffer->mirror ? memory->body : arena_copy(arena, memory->body, memory->body_size);
        watch->eats_its_data |= is_read_and_written(buffer);
    }
}

static void restore(Stopwatch *watch, bool overwritten_too) {
    for (int i = 0; i < watch->binding->buffer_count && watch->status == OPSPEC_OK; i++) {
        const Buffer *buffer = watch->binding->buffers[i];
        const Fenced *memory = &buffer->memory;
        if (!watch->originals[i] || !(overwritten_too || is_read_and_written(buffer)))
            continue;
        if (buffer->mirror)
            module_device()->upload(buffer->mirror, watch->originals[i], memory->body_size);
        else
            memcpy(memory->body, watch->originals[i], memory->body_size);
    }
    watch->status = mirror_wait(watch->binding, watch->status);
}

static double time_in_a_row(Stopwatch *watch, int64_t runs) {
    Binding *binding = watch->binding;
    if (watch->status != OPSPEC_OK)
        return 0;
    if (watch->timer)
        watch->timer->start_timer();
    double start = clock_now();
    int status = exports_repeat(watch->kernel, &binding->call, runs);
    double on_device = watch->timer ? watch->timer->stop_timer() : 0;
    watch->status = mirror_wait(binding, status);
    double seconds = watch->timer ? on_device : clock_now() - start;
    if (!(seconds >= 0) && watch->status == OPSPEC_OK)
        watch->status = opspec_failed(binding_mishap(binding), "the GPU's clock gave no time");
    return seconds - watch->idle_seconds;
}

// Gives the seconds a run. Data that a run has eaten are put back while the clock stands.
static double sample(Stopwatch *watch, int64_t runs) {
    double seconds = watch->eats_its_data ? 0 : time_in_a_row(watch, runs);
    for (int64_t run = 0; watch->eats_its_data && run < runs && watch->status == OPSPEC_OK; run++) {
        restore(watch, false);
        seconds += time_in_a_row(watch, 1);
    }
    return fmax(seconds / (double)runs, least_seconds);
}

static void calibrate(Stopwatch *watch) {
    double least = INFINITY;
    for (int i = 0; i < IDLE_READINGS; i++)
        least = fmin(least, time_in_a_row(watch, 0));
    watch->idle_seconds = least;
}

// Gives the number of runs that make a sample.
static int64_t warm_up(Stopwatch *watch) {
    double start = clock_now(), quickest = INFINITY;
    for (int64_t runs = 1;;) {
        double before = clock_now();
        sample(watch, runs);
        double after = clock_now();
        quickest = fmin(quickest, (after - before) / (double)runs);
        int64_t wanted = (int64_t)fmin(ceil(sample_seconds / quickest), LARGEST_BATCH);
        if (watch->status != OPSPEC_OK || (runs >= wanted && after - start >= warm_up_seconds))
            return runs;
        runs = MIN(wanted, 8 * runs);
    }
}

static int compare_seconds(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double quantile(const double *sorted, int count, double share) {
    double place = share * (count - 1);
    int below = (int)place;
    return sorted[below] + (place - below) * (sorted[below + 1] - sorted[below]);
}

static Timing summarise(double *samples, int count) {
    qsort(samples, (size_t)count, sizeof *samples, compare_seconds);
    double median = quantile(samples, count, 0.5);
    double range = quantile(samples, count, 0.75) - quantile(samples, count, 0.25);
    return (Timing){.minimum = samples[0], .median = median, .spread = range / median};
}

int stopwatch_time(Binding *binding, const opspec_kernel *kernel, Arena *arena, Timing *timing) {
    const opspec_device *device = module_device();
    Stopwatch watch = {binding, kernel};
    if (device && device->start_timer && device->stop_timer)
        watch.timer = device;
    keep_originals(&watch, arena);
    // The first run, and the first repeat, may each still compile or allocate something.
    watch.status = mirror_wait(binding, kernel->run(&binding->call));
    sample(&watch, 1);
    calibrate(&watch);
    int64_t runs = warm_up(&watch);

    double samples[MOST_SAMPLES], end = clock_now() + sampling_seconds;
    int count = 0;
    while (count < FEWEST_SAMPLES || (count < MOST_SAMPLES && clock_now() < end))
        samples[count++] = sample(&watch, runs);
    restore(&watch, true);
    *timing = summarise(samples, count);
    timing->runs = runs * count;
    timing->by_device = watch.timer != NULL;
    return watch.status;
}
