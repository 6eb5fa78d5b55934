#include "hunt/episode.h"

#include <math.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/shuffle.h"

enum { USUAL_WEIGHT = 1 << 18, FEWEST_STEPS = 12, LEAST_TIMEOUT = 5 };

// The steps of an episode take so many times as long as it took to begin.
enum { STEPS_TO_BEGINNING = 10 };

// A kernel that is slow to start still gets some cases. If none can be made, waiting is of no use.
static bool is_over(const Hunt *hunt) {
    enum { FEW = 20 };
    const Ledger *ledger = hunt->ledger;
    int64_t tried = ledger_total(ledger);
    bool has_judged = ledger->fates[FATE_PASSED] || ledger->fates[FATE_FAILED];
    bool has_had_chance = has_judged || tried >= FEW || ledger->next_episode > FEW;
    return ledger->is_over || (has_had_chance && clock_now() > hunt->deadline) ||
           (!tried &&
            ledger->next_episode > FEW * (int64_t)(plan_case_count(hunt->plan) + hunt->lane_count));
}

static bool case_is_heavy(const Episode *episode) {
    return episode->origin.weight > USUAL_WEIGHT / 4;
}

static Fate fate_of(const Episode *episode, const Result *result, double weight) {
    enum { SURELY_QUICK = 1 << 14 };
    if (result->status == STATUS_XFAIL)
        return FATE_KNOWN;
    switch (result->reason) {
    case REASON_NONE:
    case REASON_UNEXPECTED_PASS:
        return FATE_PASSED;
    case REASON_WEAK:
        return FATE_WEAK;
    case REASON_REQUESTED:
        return FATE_KNOWN;
    case REASON_UNSUPPORTED:
    case REASON_UNAVAILABLE:
        return FATE_DECLINED;
    case REASON_BAD_EXPECTATION:
    case REASON_BASELINE:
        return FATE_REFUSED;
    case REASON_TOO_LARGE:
    case REASON_INTERNAL: // the machine is short of something
        return FATE_TOO_LARGE;
    case REASON_TIMEOUT:
        return weight > fmax(4 * episode->origin.weight, SURELY_QUICK) ? FATE_TOO_LARGE
                                                                       : FATE_FAILED;
    default:
        return FATE_FAILED;
    }
}

static void note_step(const Episode *episode, const Edit *edit, Arena *arena) {
    LaneNote *note = episode->note;
    Text spec = {0};
    repro_write(&edit->repro, edit->shapes, DETAIL_FULL, &spec);
    note->implementation = edit->repro.implementation;
    snprintf(note->stem, sizeof note->stem, "%s",
             finding_stem(&edit->repro, REASON_INTERNAL, arena));
    snprintf(note->spec, sizeof note->spec, "%s", spec.length < sizeof note->spec ? spec.data : "");
    text_free(&spec);
}

// `traits` are those that the case itself does not show.
static Fate take_step(Episode *episode, Edit edit, unsigned traits) {
    Hunt *hunt = episode->hunt;
    edit.repro.seed = (uint64_t)draw_below(&episode->varier, 1000000);
    traits |= edit_traits(&edit) | (episode->step_count > 0) << TRAIT_EARLIER_CALL;
    traits |= has_several_threads(&edit.repro) << TRAIT_THREADS;
    episode->steps[episode->step_count++] = edit;

    Arena arena = {0};
    Reading reading;
    Fate fate = FATE_REFUSED;
    const Result *result = NULL;
    note_step(episode, &edit, &arena);
    if (reading_open(&reading, hunt->request, &edit, DETAIL_FULL, &arena)) {
        double weight = case_weight(&reading.job.test_case);
        result = lane_run(hunt->lane, &reading.job, &arena);
        fate = fate_of(episode, result, weight);
    }
    ledger_count(hunt->ledger, fate, traits, edit_longest_axis(&edit));
    if (fate == FATE_FAILED)
        investigate(episode, result);
    // A spec's `after` takes only cases that pass.
    episode->step_count -= fate != FATE_PASSED && fate != FATE_WEAK;
    episode->note->spec[0] = '\0';
    reading_close(&reading);
    arena_free(&arena);
    return fate;
}

// After any of these the worker may have been replaced, and with it what the earlier steps left.
static bool ends_episode(Fate fate) {
    return fate == FATE_FAILED || fate == FATE_KNOWN || fate == FATE_TOO_LARGE;
}

static Fate take_varied_step(Episode *episode, Edit *base) {
    Varier *varier = &episode->varier;
    bool starts_over = draw_chance(varier, 60) && !case_is_heavy(episode);
    Edit edit = edit_copy(starts_over ? &episode->origin.edit : base, &episode->arena);
    unsigned traits = 0;
    if (draw_chance(varier, 90))
        vary_sizes(varier, &edit);
    for (int i = 0; i < 3 && draw_chance(varier, 35); i++)
        traits |= vary_attr(varier, &edit) << TRAIT_ATTR;
    Edit plain = edit;
    if (draw_chance(varier, 15))
        traits |= (crowd_indices(varier, &edit) || vary_data(varier, &edit)) << TRAIT_DATA;
    if (draw_chance(varier, 15))
        vary_write_mode(varier, &edit);
    int64_t layout = draw_below(varier, 100);
    if (layout < 35)
        vary_layout(varier, &edit);
    else if (layout < 43)
        spread_far(varier, &edit);
    Fate fate = take_step(episode, edit, traits);
    if (fate == FATE_PASSED && !(traits & 1 << TRAIT_ATTR))
        *base = plain;
    return fate;
}

// Many small cases, each a few changes away from the written one or from an earlier one.
static void wander(Episode *episode, double seconds) {
    Varier *varier = &episode->varier;
    Edit base = edit_copy(&episode->origin.edit, &episode->arena);
    if (case_is_heavy(episode))
        make_small(varier, &base, 16, -1);
    varier->most_weight = USUAL_WEIGHT;
    double end = clock_now() + seconds;
    if (draw_chance(varier, 25) && ends_episode(take_step(episode, base, 0)))
        return;
    for (int i = 1;
         i < MOST_STEPS && !is_over(episode->hunt) && (i < FEWEST_STEPS || clock_now() < end); i++)
        if (ends_episode(take_varied_step(episode, &base)))
            return;
}

// One axis grows fourfold at a time, while the last step says that the next is affordable. Nothing
// else tells how a baseline's time and memory grow with it.
static void lengthen(Episode *episode) {
    enum { FIRST = 251 };
    static const int64_t excesses[] = {0, 1, 1, 3, 17, 37, 131};
    Varier *varier = &episode->varier;
    Edit edit = edit_copy(&episode->origin.edit, &episode->arena);
    int axis = draw_axis(varier, &edit);
    unsigned traits = draw_chance(varier, 25) ? vary_attr(varier, &edit) << TRAIT_ATTR : 0;
    vary_size(varier, &edit, axis, FIRST);
    if (case_is_heavy(episode) || draw_chance(varier, 80))
        make_small(varier, &edit, draw_chance(varier, 50) ? 2 : 8, FIRST);
    bool crowds = draw_chance(varier, 40), varies_data = draw_chance(varier, 25);
    int last = draw_chance(varier, 60) ? 16 : 24;
    double limit = fmax(episode->hunt->seconds / 8, 1), before = INFINITY;
    for (int power = 8; power <= last && !is_over(episode->hunt); power += 2) {
        int64_t length = (1LL << power) + excesses[draw_below(varier, LENGTH(excesses))];
        if (!vary_size(varier, &edit, axis, length) &&
            !vary_size(varier, &edit, axis, (1LL << power) + 192))
            return;
        Edit step = edit;
        bool has_data =
            (crowds && crowd_indices(varier, &step)) || (varies_data && vary_data(varier, &step));
        double start = clock_now();
        Fate fate = take_step(episode, step, traits | has_data << TRAIT_DATA);
        double took = clock_now() - start, next = took * fmin(fmax(took / before, 4), 16);
        if ((fate != FATE_PASSED && fate != FATE_WEAK) ||
            next > fmin(limit, episode->hunt->deadline - clock_now()))
            return;
        before = took;
    }
}

// Each written case has its turn, whatever the size of its matrix.
static bool pick_job(Episode *episode, int64_t number, Job *job) {
    enum { TRIES = 20 };
    Plan *plan = episode->hunt->plan;
    int cases = plan_case_count(plan);
    uint64_t order = scramble(episode->hunt->lane->config.seed + (uint64_t)(number / cases));
    JobRange jobs = plan_case_jobs(plan, (int)shuffled(order, number % cases, cases));
    for (int i = 0; i < MIN(TRIES, jobs.count); i++) {
        if (!plan_job(plan, jobs.first + draw_below(&episode->varier, jobs.count), &episode->arena,
                      job))
            continue;
        job->impls += draw_below(&episode->varier, job->impl_count);
        job->impl_count = 1;
        return !implementation_is_reference(job->impls[0]);
    }
    return false;
}

static void choose_threads(Episode *episode) {
    static const int64_t counts[] = {1, 1, 2, 2, 3, 4, 7};
    Repro *repro = &episode->origin.edit.repro;
    const int64_t *count = &counts[draw_below(&episode->varier, LENGTH(counts))];
    if (repro->implementation->device == DEVICE_CPU && !opspec_find(repro->options, "threads"))
        repro->options = attrs_with(&episode->arena, repro->options,
                                    attr_of_ints(&episode->arena, "threads", count, 1, false));
}

// The written case runs first, to tell whether it passes here, how long that takes, and its shapes.
static bool begin(Episode *episode, int64_t number, double usual_timeout) {
    Hunt *hunt = episode->hunt;
    Job job;
    if (!pick_job(episode, number, &job))
        return false;
    workers_stop(&hunt->lane->workers, job.impls[0]);
    hunt->lane->config.timeout = usual_timeout;
    hunt->lane->config.tries_inplace = false;
    double start = clock_now();
    const Result *result = lane_run(hunt->lane, &job, &episode->arena);
    double timeout = fmax(fmax(LEAST_TIMEOUT, hunt->seconds / 8), ceil(20 * (clock_now() - start)));
    hunt->lane->config.timeout = usual_timeout > 0 ? fmin(usual_timeout, timeout) : timeout;
    if (result->status != STATUS_PASS ||
        !origin_of(&episode->origin, hunt->plan, &job, result, &episode->arena))
        return false;
    workers_stop(&hunt->lane->workers, job.impls[0]);
    hunt->lane->config.tries_inplace =
        !(edit_traits(&episode->origin.edit) & 1 << TRAIT_WRITE_MODE);
    choose_threads(episode);
    return true;
}

void run_episodes(Hunt *hunt, LaneNote *note) {
    double usual_timeout = hunt->lane->config.timeout, start = clock_now(), lengthening = 0;
    Episode whole, *episode = &whole;
    while (!is_over(hunt)) {
        int64_t number = hunt->ledger->next_episode++;
        uint64_t key = fill_random_bits(hunt->lane->config.seed, (uint64_t)number);
        *episode = (Episode){
            hunt, note,
            .varier = {&episode->origin, hunt->request, key, .arena = &episode->arena, INFINITY}};
        double began = clock_now();
        bool lengthens = draw_chance(&episode->varier, 50);
        bool has_time = !lengthens || lengthening <= (began - start) / 2;
        if (has_time && begin(episode, number, usual_timeout)) {
            if (lengthens)
                lengthen(episode);
            else
                wander(episode, STEPS_TO_BEGINNING * (clock_now() - began));
        }
        lengthening += lengthens ? clock_now() - began : 0;
        arena_free(&episode->arena);
    }
}
