// --bench: timed trials, and what their times amount to. Each trial has new data, times one call of
// each kernel, and judges that call's outputs. So no time comes from a call that skipped its work.
#include <stdlib.h>
#include <sys/random.h>

#include "base/clock.h"
#include "lane/call.h"

enum { FEWEST_SAMPLES = 5, MOST_SAMPLES = 101 };
static const double least_seconds = 1e-9;

// For each kernel. Sampling goes on past the first while a median is in doubt by more than so much.
static const double usual_seconds = 0.2, longest_seconds = 2, tolerable_doubt = 0.05;

typedef struct Samples {
    double seconds[MOST_SAMPLES]; // in rising order
    int count;
    int misses;      // trials that gave none
    const char *why; // of the last miss
} Samples;

typedef struct Bench {
    JobState *job;
    ImplState *impls;
    int count;
    Samples *samples;                    // one for each of `impls`
    uint64_t seen[2 * MOST_SAMPLES + 3]; // the hash of each set of inputs so far
    size_t seen_count;
} Bench;

static const char *reason_to_withhold(const JobState *job, const ImplState *impl) {
    if (runs_stepwise(impl->implementation, &job->test_case->problem))
        return "it runs the formula's steps one at a time";
    if (impl->result->emulated)
        return "it is emulated, which says nothing of hardware";
    if (implementation_is_reference(impl->implementation))
        return "the reference is no kernel";
    if (impl->settings.expect.error)
        return "the case expects a refusal";
    if (impl->settings.expect.outputs)
        return "the case's expected outputs hold for one set of data, and timed calls need others";
    return job->test_case->baseline_kind == BASELINE_NONE
               ? "the case has no baseline to judge the timed calls by"
               : NULL;
}

static bool is_timeable(const ImplState *impl) {
    const Xfail *xfail = &impl->settings.xfail;
    return !impl->is_decided && !(xfail->reason && xfail->strict) && !impl->result->timing.withheld;
}

// False if the kernels have had the current inputs before.
static bool note_inputs(Bench *bench) {
    uint64_t hash = hash_inputs(bench->job->test_case);
    bool is_new = true;
    for (size_t i = 0; i < bench->seen_count; i++)
        is_new &= bench->seen[i] != hash;
    bench->seen[bench->seen_count++] = hash;
    return is_new;
}

// The case's own data, which the kernels have seen already. NULL if they cannot be made again.
static const Case *make_warm_up(Bench *bench, uint64_t seed, Arena *arena) {
    JobState *job = bench->job;
    Arena *usual = job->trial_arena;
    arena_reset(usual);
    job->trial_arena = arena;
    job->data = (DataSet){seed, job->variant};
    bool is_made = !make_trial_inputs(job).reason;
    job->trial_arena = usual;
    if (!is_made)
        return NULL;
    note_inputs(bench);
    return case_copy(job->test_case, arena);
}

// Not derived from --seed, or a kernel could keep its answers from one run for the next.
static uint64_t unforeseen_seed(void) {
    uint32_t seed;
    return getrandom(&seed, sizeof seed, 0) > 0 ? seed : (uint64_t)(clock_now() * 1e9);
}

static int compare_seconds(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double quantile(const Samples *samples, double share) {
    double place = share * (samples->count - 1);
    const double *below = &samples->seconds[(int)place];
    return below[0] + (place - floor(place)) * (below[1] - below[0]);
}

static double spread_of(const Samples *samples) {
    return (quantile(samples, 0.75) - quantile(samples, 0.25)) / quantile(samples, 0.5);
}

// A median's standard error is about the spread over the root of the count.
static double seconds_allowed(const Bench *bench) {
    for (const Samples *each = bench->samples; each < bench->samples + bench->count; each++)
        if (each->count >= FEWEST_SAMPLES && spread_of(each) > tolerable_doubt * sqrt(each->count))
            return longest_seconds * bench->count;
    return usual_seconds * bench->count;
}

static void take_sample(JobState *job, ImplState *impl, bool has_new_data, Samples *samples) {
    if (impl->is_excused) {
        samples->misses++;
        samples->why =
            arena_format(job->arena, "new data could not be used: %.*s",
                         (int)strcspn(impl->verdict.message, "\n"), impl->verdict.message);
    } else if (reason_status(impl->verdict.reason) != STATUS_PASS) {
        verdict_add_line(job, &impl->verdict,
                         "found by --bench, which calls a kernel several times after one "
                         "`prepare`, and last with new data in the same memory");
        if (impl->run.reply.is_timed_in_part && impl->implementation->plugin)
            verdict_add_line(job, &impl->verdict,
                             "report[\"timed\"] must give the outputs as the function itself does");
        take_verdict(job, impl, false);
    } else if (!has_new_data) {
        samples->misses++;
        samples->why = "timed calls need new data, and the case's are the same on other seeds; "
                       "give an input a random `fill`, or only a `shape`";
    } else {
        samples->seconds[samples->count++] = fmax(impl->run.reply.seconds, least_seconds);
        qsort(samples->seconds, (size_t)samples->count, sizeof(double), compare_seconds);
        impl->result->timing.is_part |=
            impl->run.reply.is_timed_in_part && impl->implementation->plugin;
    }
}

// The kernels take turns, so that a busy moment of the machine does not fall on one alone.
static void take_samples(Bench *bench) {
    JobState *job = bench->job;
    ImplState **open = ARENA_NEW(job->arena, ImplState *, bench->count);
    for (double start = clock_now(); bench->seen_count < LENGTH(bench->seen);) {
        bool has_time = clock_now() < start + seconds_allowed(bench);
        int count = 0;
        for (int i = 0; i < bench->count; i++) {
            const Samples *samples = &bench->samples[i];
            if (is_timeable(&bench->impls[i]) && samples->misses < samples->count + 2 &&
                samples->count < (has_time ? MOST_SAMPLES : FEWEST_SAMPLES))
                open[count++] = &bench->impls[i];
        }
        if (!count)
            return;
        job->data = (DataSet){unforeseen_seed(), job->variant};
        bool has_new_data = run_and_record(job, open, count, false) && note_inputs(bench);
        for (int i = 0; i < count; i++)
            take_sample(job, open[i], has_new_data, &bench->samples[open[i] - bench->impls]);
    }
}

// Each tensor once, and an output twice if its old contents are read.
static double bytes_moved(const Case *test_case) {
    double bytes = 0;
    for (int i = 0; i < test_case->operand_count; i++) {
        const Operand *operand = &test_case->operands[i];
        const Tensor *tensor = &operand->tensor;
        int passes = operand_is_sent(operand) + (operand->role == ROLE_OUTPUT);
        double indices = tensor->sparse ? 2 * sizeof(int32_t) : 0;
        bytes +=
            passes * (double)tensor_count(tensor) * (dtype_bits(tensor->dtype) / 8.0 + indices);
    }
    return bytes;
}

static void summarise(const JobState *job, const ImplState *impl, const Samples *samples) {
    const Problem *problem = &job->test_case->problem;
    Timing *timing = &impl->result->timing;
    if (samples->count < FEWEST_SAMPLES) {
        timing->withheld = samples->why ? samples->why : "its inputs could not be made again";
        return;
    }
    timing->runs = samples->count;
    timing->minimum = samples->seconds[0];
    timing->median = quantile(samples, 0.5);
    timing->spread = spread_of(samples);
    timing->bytes = bytes_moved(job->test_case);
    timing->operations = problem->op->operations ? problem->op->operations(problem) : 0;
    timing->is_cold = bench_is_cold(job, impl);
}

bool bench_is_cold(const JobState *job, const ImplState *impl) {
    BenchCache asked = job->lane->config.bench_cache;
    return asked ? asked == BENCH_CACHE_COLD : impl->implementation->device == DEVICE_GPU;
}

void run_bench(JobState *job, ImplState *impls, int count, uint64_t seed) {
    bool has_any = false;
    for (ImplState *impl = impls; impl < impls + count; impl++) {
        if (is_timeable(impl))
            impl->result->timing.withheld = reason_to_withhold(job, impl);
        has_any |= is_timeable(impl);
    }
    if (!has_any)
        return;
    Arena arena = {0};
    Bench bench = {job, impls, count, ARENA_NEW(&arena, Samples, count)};
    job->warm_up = make_warm_up(&bench, seed, &arena);
    if (job->warm_up)
        take_samples(&bench);
    job->warm_up = NULL;
    for (int i = 0; i < count; i++)
        if (is_timeable(&impls[i]))
            summarise(job, &impls[i], &bench.samples[i]);
    arena_free(&arena);
}

void bench_rank(Result *results, int count) {
    double fastest = INFINITY;
    for (int i = 0; i < count; i++)
        if (results[i].timing.runs)
            fastest = fmin(fastest, results[i].timing.median);
    for (int i = 0; i < count; i++)
        results[i].timing.ratio = results[i].timing.median / fastest;
}
