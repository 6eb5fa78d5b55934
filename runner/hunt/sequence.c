#include "hunt/sequence.h"

#include <math.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/shuffle.h"

enum { USUAL_WEIGHT = 1 << 18, FEWEST_STEPS = 12, LEAST_TIMEOUT = 5 };

// The steps of a sequence take so many times as long as it took to begin.
enum { STEPS_TO_BEGINNING = 10 };

// A kernel that is slow to start still gets some cases. If none can be made, waiting is of no use.
static bool is_over(const Hunt *hunt) {
    enum { FEW = 20 };
    const SharedState *shared = hunt->shared;
    int64_t tried = cases_counted(shared);
    bool has_judged = shared->outcomes[OUTCOME_PASSED] || shared->outcomes[OUTCOME_FAILED];
    bool has_had_chance = has_judged || tried >= FEW || shared->next_sequence > FEW;
    return shared->is_over || (has_had_chance && clock_now() > hunt->deadline) ||
           (!tried && shared->next_sequence >
                          FEW * (int64_t)(plan_case_count(hunt->plan) + hunt->lane_count));
}

static bool case_is_heavy(const CallSequence *sequence) {
    return sequence->origin.weight > USUAL_WEIGHT / 4.0;
}

static CaseOutcome outcome_of(const CallSequence *sequence, const Result *result, double weight) {
    enum { SURELY_QUICK = 1 << 14 };
    if (result->status == STATUS_XFAIL)
        return OUTCOME_KNOWN;
    switch (result->reason) {
    case REASON_NONE:
    case REASON_UNEXPECTED_PASS:
        return OUTCOME_PASSED;
    case REASON_WEAK:
        return OUTCOME_WEAK;
    case REASON_REQUESTED:
        return OUTCOME_KNOWN;
    case REASON_UNSUPPORTED:
    case REASON_UNAVAILABLE:
        return OUTCOME_DECLINED;
    case REASON_BAD_EXPECTATION:
    case REASON_BASELINE:
        return OUTCOME_REFUSED;
    case REASON_TOO_LARGE:
        return OUTCOME_TOO_LARGE;
    case REASON_INTERNAL: // a shortage of the machine's, or else a fault of opspec's own
        return strstr(result->message, "opspec cannot ") ? OUTCOME_TOO_LARGE : OUTCOME_FAILED;
    case REASON_TIMEOUT:
        return weight > fmax(4 * sequence->origin.weight, SURELY_QUICK) ? OUTCOME_TOO_LARGE
                                                                        : OUTCOME_FAILED;
    default:
        return OUTCOME_FAILED;
    }
}

static void publish_step(const CallSequence *sequence, const Edit *edit, Arena *arena) {
    LaneStatus *status = sequence->status;
    Text spec = {0};
    repro_write(&edit->repro, edit->shapes, DETAIL_FULL, &spec);
    status->implementation = edit->repro.implementation;
    snprintf(status->stem, sizeof status->stem, "%s",
             finding_stem(&edit->repro, REASON_INTERNAL, arena));
    snprintf(status->spec, sizeof status->spec, "%s",
             spec.length < sizeof status->spec ? spec.data : "");
    text_free(&spec);
}

// `features` are those that the case itself does not show.
static CaseOutcome take_step(CallSequence *sequence, Edit edit, unsigned features) {
    Hunt *hunt = sequence->hunt;
    edit.repro.seed = (uint64_t)draw_below(&sequence->mutator, 1000000);
    features |= edit_features(&edit) | (sequence->step_count > 0) << FEATURE_EARLIER_CALL;
    features |= has_several_threads(&edit.repro) << FEATURE_THREADS;
    sequence->steps[sequence->step_count++] = edit;

    Arena arena = {0};
    Reading reading;
    CaseOutcome outcome = OUTCOME_REFUSED;
    const Result *result = NULL;
    publish_step(sequence, &edit, &arena);
    if (reading_open(&reading, hunt->request, &edit, DETAIL_FULL, &arena)) {
        double weight = case_weight(&reading.job.test_case);
        result = lane_run(hunt->lane, &reading.job, &arena);
        outcome = outcome_of(sequence, result, weight);
    }
    count_case(hunt->shared, outcome, features, edit_longest_axis(&edit));
    if (outcome == OUTCOME_FAILED)
        triage_failure(sequence, result);
    // A spec's `after` takes only cases that pass.
    sequence->step_count -= outcome != OUTCOME_PASSED && outcome != OUTCOME_WEAK;
    // A kernel may have set itself up before it declined, which no spec could replay.
    if (!sequence->step_count)
        workers_stop(&hunt->lane->workers, edit.repro.implementation);
    sequence->status->spec[0] = '\0';
    reading_close(&reading);
    arena_free(&arena);
    return outcome;
}

// After any of these the worker may have been replaced, and with it what the earlier steps left.
static bool ends_sequence(CaseOutcome outcome) {
    return outcome == OUTCOME_FAILED || outcome == OUTCOME_KNOWN || outcome == OUTCOME_TOO_LARGE;
}

static CaseOutcome take_varied_step(CallSequence *sequence, Edit *base) {
    Mutator *mutator = &sequence->mutator;
    bool starts_over = draw_chance(mutator, 60) && !case_is_heavy(sequence);
    Edit edit = edit_copy(starts_over ? &sequence->origin.edit : base, &sequence->arena);
    unsigned features = 0;
    if (draw_chance(mutator, 90))
        vary_sizes(mutator, &edit);
    for (int i = 0; i < 3 && draw_chance(mutator, 35); i++)
        features |= vary_attr(mutator, &edit) << FEATURE_ATTR;
    Edit plain = edit;
    if (draw_chance(mutator, 15))
        features |= (crowd_indices(mutator, &edit) || vary_data(mutator, &edit)) << FEATURE_DATA;
    if (draw_chance(mutator, 15))
        vary_write_mode(mutator, &edit);
    int64_t layout = draw_below(mutator, 100);
    if (layout < 35)
        vary_layout(mutator, &edit);
    else if (layout < 43)
        vary_far_offsets(mutator, &edit);
    CaseOutcome outcome = take_step(sequence, edit, features);
    if (outcome == OUTCOME_PASSED && !(features & 1 << FEATURE_ATTR))
        *base = plain;
    return outcome;
}

// Many small cases, each a few changes away from the written one or from an earlier one.
static void run_small_cases(CallSequence *sequence, double seconds) {
    Mutator *mutator = &sequence->mutator;
    Edit base = edit_copy(&sequence->origin.edit, &sequence->arena);
    if (case_is_heavy(sequence))
        make_small(mutator, &base, 16, -1);
    mutator->most_weight = USUAL_WEIGHT;
    double end = clock_now() + seconds;
    if (draw_chance(mutator, 25) && ends_sequence(take_step(sequence, base, 0)))
        return;
    for (int i = 1;
         i < MOST_STEPS && !is_over(sequence->hunt) && (i < FEWEST_STEPS || clock_now() < end); i++)
        if (ends_sequence(take_varied_step(sequence, &base)))
            return;
}

// One axis grows fourfold at a time, while the last step says that the next is affordable. Nothing
// else tells how a baseline's time and memory grow with it.
static void run_long_axis(CallSequence *sequence) {
    enum { FIRST = 251 };
    static const int64_t excesses[] = {0, 1, 1, 3, 17, 37, 131};
    Mutator *mutator = &sequence->mutator;
    Edit edit = edit_copy(&sequence->origin.edit, &sequence->arena);
    int axis = draw_axis(mutator, &edit);
    unsigned features = draw_chance(mutator, 25) ? vary_attr(mutator, &edit) << FEATURE_ATTR : 0;
    vary_size(mutator, &edit, axis, FIRST);
    if (case_is_heavy(sequence) || draw_chance(mutator, 80))
        make_small(mutator, &edit, draw_chance(mutator, 50) ? 2 : 8, FIRST);
    bool crowds = draw_chance(mutator, 40), varies_data = draw_chance(mutator, 25);
    int last = draw_chance(mutator, 60) ? 16 : 24;
    double limit = fmax(sequence->hunt->seconds / 8, 1), before = INFINITY;
    for (int power = 8; power <= last && !is_over(sequence->hunt); power += 2) {
        int64_t length = (1LL << power) + excesses[draw_below(mutator, LENGTH(excesses))];
        if (!vary_size(mutator, &edit, axis, length) &&
            !vary_size(mutator, &edit, axis, (1LL << power) + 192))
            return;
        Edit step = edit;
        bool has_data =
            (crowds && crowd_indices(mutator, &step)) || (varies_data && vary_data(mutator, &step));
        double start = clock_now();
        CaseOutcome outcome = take_step(sequence, step, features | has_data << FEATURE_DATA);
        double took = clock_now() - start, next = took * fmin(fmax(took / before, 4), 16);
        if ((outcome != OUTCOME_PASSED && outcome != OUTCOME_WEAK) ||
            next > fmin(limit, sequence->hunt->deadline - clock_now()))
            return;
        before = took;
    }
}

// Each written case has its turn, whatever the size of its matrix.
static bool pick_job(CallSequence *sequence, int64_t number, Job *job) {
    enum { TRIES = 20 };
    Plan *plan = sequence->hunt->plan;
    int cases = plan_case_count(plan);
    uint64_t order = scramble(sequence->hunt->lane->config.seed + (uint64_t)(number / cases));
    JobRange jobs = plan_case_jobs(plan, (int)shuffled(order, number % cases, cases));
    for (int i = 0; i < MIN(TRIES, jobs.count); i++) {
        if (!plan_job(plan, jobs.first + draw_below(&sequence->mutator, jobs.count),
                      &sequence->arena, job))
            continue;
        job->impls += draw_below(&sequence->mutator, job->impl_count);
        job->impl_count = 1;
        return !implementation_is_reference(job->impls[0]);
    }
    return false;
}

static void choose_threads(CallSequence *sequence) {
    static const int64_t counts[] = {1, 1, 2, 2, 3, 4, 7};
    Repro *repro = &sequence->origin.edit.repro;
    const int64_t *count = &counts[draw_below(&sequence->mutator, LENGTH(counts))];
    if (repro->implementation->device == DEVICE_CPU && !opspec_find(repro->options, "threads"))
        repro->options = attrs_with(&sequence->arena, repro->options,
                                    attr_of_ints(&sequence->arena, "threads", count, 1, false));
}

// The written case runs first, to tell whether it passes here, how long that takes, and its shapes.
static bool begin(CallSequence *sequence, int64_t number, double usual_timeout,
                  double least_timeout) {
    Hunt *hunt = sequence->hunt;
    Job job;
    if (!pick_job(sequence, number, &job))
        return false;
    workers_stop(&hunt->lane->workers, job.impls[0]);
    hunt->lane->config.timeout = usual_timeout;
    hunt->lane->config.tries_inplace = false;
    double start = clock_now();
    const Result *result = lane_run(hunt->lane, &job, &sequence->arena);
    double timeout = fmax(least_timeout, ceil(20 * (clock_now() - start)));
    hunt->lane->config.timeout = usual_timeout > 0 ? fmin(usual_timeout, timeout) : timeout;
    if (result->status != STATUS_PASS ||
        !origin_of(&sequence->origin, hunt->plan, hunt->request, &job, result, &sequence->arena))
        return false;
    workers_stop(&hunt->lane->workers, job.impls[0]);
    hunt->lane->config.tries_inplace =
        !(edit_features(&sequence->origin.edit) & 1 << FEATURE_WRITE_MODE);
    choose_threads(sequence);
    return true;
}

void run_sequences(Hunt *hunt, LaneStatus *status) {
    double usual_timeout = hunt->lane->config.timeout, start = clock_now(), lengthening = 0;
    CallSequence whole, *sequence = &whole;
    while (!is_over(hunt)) {
        int64_t number = hunt->shared->next_sequence++;
        uint64_t key = fill_random_bits(hunt->lane->config.seed, (uint64_t)number);
        *sequence = (CallSequence){hunt, status,
                                   .mutator = {&sequence->origin, hunt->request, key,
                                               .arena = &sequence->arena, INFINITY}};
        double began = clock_now();
        bool lengthens = draw_chance(&sequence->mutator, 50);
        bool has_time = !lengthens || lengthening <= (began - start) / 2;
        double least_timeout = fmax(LEAST_TIMEOUT, lengthens ? hunt->seconds / 8 : 0);
        if (has_time && begin(sequence, number, usual_timeout, least_timeout)) {
            if (lengthens)
                run_long_axis(sequence);
            else
                run_small_cases(sequence, STEPS_TO_BEGINNING * (clock_now() - began));
        }
        lengthening += lengthens ? clock_now() - began : 0;
        arena_free(&sequence->arena);
    }
}
