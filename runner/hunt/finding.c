// From a failure in an episode to a spec that shows it by itself.
#include <stdio.h>

#include "base/clock.h"
#include "base/narrow.h"
#include "hunt/episode.h"
#include "shrink/passes.h"

enum {
    TRIES_ALONE = 3,   // before earlier calls are suspected
    CONFIRMATIONS = 4, // that a spec must fail in a row, or it gets many seeds
    SEEDS_OF_A_RACE = 40,
    MOST_VALUES = 2000, // that a spec writes out
};

typedef struct Inquiry {
    Shrinker shrinker;
    Episode *episode;
    Finding *finding;
    double deadline;
    bool varies; // from one run of the same spec to the next
} Inquiry;

const char *finding_stem(const Repro *repro, Reason reason, Arena *arena) {
    return arena_format(arena, "%s%s-%s-%s", operator_kernel_name(repro->op),
                        repro->backward ? "_backward" : "", repro->implementation->name,
                        reason_name(reason));
}

static bool should_stop(Shrinker *shrinker) {
    const Inquiry *inquiry = (Inquiry *)shrinker;
    return inquiry->episode->hunt->ledger->is_over || clock_now() > inquiry->deadline;
}

// The default number of threads depends on the machine and on -j, so a needed one must stay.
static bool permits(Shrinker *shrinker, Edit *edit) {
    bool loses_threads =
        has_several_threads(&shrinker->best) && !opspec_find(edit->repro.options, "threads");
    return !loses_threads &&
           origin_permits(&((Inquiry *)shrinker)->episode->origin, edit, &shrinker->scratch);
}

static void try_one_thread(Shrinker *shrinker) {
    Edit edit = shrinker_edit(shrinker);
    if (!has_several_threads(&edit.repro))
        return;
    edit.repro.options =
        attrs_with(&shrinker->scratch, edit.repro.options,
                   attr_of_ints(&shrinker->scratch, "threads", &(int64_t){1}, 1, false));
    shrinker_try(shrinker, &edit);
}

static const Edit *failed_step(const Inquiry *inquiry) {
    return &inquiry->episode->steps[inquiry->episode->step_count - 1];
}

static bool fails_after(void *context, const int64_t *steps, int count) {
    Inquiry *inquiry = context;
    Episode *episode = inquiry->episode;
    if (should_stop(&inquiry->shrinker))
        return false;
    Text earlier = {0};
    for (int i = 0; i < count; i++) {
        const Edit *step = &episode->steps[steps[i]];
        text_format(&earlier, "name: call-%d\n", i + 1);
        repro_write(&step->repro, step->shapes, DETAIL_FULL, &earlier);
        text_add(&earlier, "---\n");
    }
    Edit edit = *failed_step(inquiry);
    edit.repro.earlier = earlier.data;
    edit.repro.earlier_count = count;
    workers_stop(&episode->hunt->lane->workers, edit.repro.implementation);
    bool fails = shrinker_adopt_edit(&inquiry->shrinker, &edit);
    text_free(&earlier);
    return fails;
}

// Leaves the shrinker with the failure, and with the earlier calls that it needs. A race must not
// be taken for that.
static bool fails_with_more_tries(Inquiry *inquiry) {
    for (int i = 1; i < TRIES_ALONE; i++)
        if (fails_after(inquiry, NULL, 0))
            return true;
    int64_t steps[MOST_STEPS];
    int count = inquiry->episode->step_count - 1;
    for (int i = 0; i < count; i++)
        steps[i] = i;
    return narrow_items(steps, count, fails_after, inquiry) > 0;
}

static void save(Inquiry *inquiry, const char *remark) {
    Shrinker *shrinker = &inquiry->shrinker;
    const Hunt *hunt = inquiry->episode->hunt;
    Finding *finding = inquiry->finding;
    finding->implementation = shrinker->best.implementation;
    finding->reason = shrinker->failure.reason;
    snprintf(finding->message, sizeof finding->message, "%s%s", shrinker->failure.message, remark);
    if (finding->reason == REASON_TIMEOUT)
        shrinker->best.timeout = hunt->lane->config.timeout;
    Text spec = {0};
    shrinker_write(shrinker, &spec);
    ledger_save(hunt->ledger, finding, hunt->folder,
                finding_stem(&shrinker->best, finding->reason, &shrinker->scratch), &spec);
    text_free(&spec);
}

// A race may fail every time here and still pass elsewhere, but it seldom fails in the same words.
static bool fails_every_time(Inquiry *inquiry) {
    Shrinker *shrinker = &inquiry->shrinker;
    int count = shrinker->failure.reason == REASON_TIMEOUT ? 0 : CONFIRMATIONS;
    const char *first = NULL;
    for (int i = 0; i < count && !inquiry->episode->hunt->ledger->is_over; i++) {
        if (!shrinker_confirm(shrinker))
            return false;
        const char *words = shrinker->failure.message;
        first = first ? first : arena_string(&inquiry->episode->arena, words);
        inquiry->varies |= strncmp(first, words, strcspn(words, "\n")) != 0;
    }
    return true;
}

// Written values last from release to release, and show the right outputs too.
static void write_values(Inquiry *inquiry) {
    Shrinker *shrinker = &inquiry->shrinker;
    if (should_stop(shrinker) || repro_size(&shrinker->best) > MOST_VALUES ||
        shrinker->best.earlier_count)
        return;
    shrinker->best.is_generated = false;
    shrinker->permits = NULL;
    shrinker->starts_afresh = false;
    simplify_values(shrinker);
    if (fails_every_time(inquiry))
        save(inquiry, "");
}

static void shrink_and_save(Inquiry *inquiry) {
    Shrinker *shrinker = &inquiry->shrinker;
    try_one_thread(shrinker);
    shrink(shrinker);
    bool is_steady = fails_every_time(inquiry);
    // Shrinking a race leads to a case that seldom shows it.
    if (!is_steady)
        shrinker_start_over(shrinker);
    Edit best = shrinker_edit(shrinker);
    if (!ledger_revise(inquiry->episode->hunt->ledger, inquiry->finding, edit_traits(&best)))
        return;
    bool may_be_race = !is_steady || inquiry->varies || has_several_threads(&best.repro);
    shrinker->best.seed_count = may_be_race ? SEEDS_OF_A_RACE : 1;
    save(inquiry, may_be_race ? "\nit may be a race, so the spec tries many seeds" : "");
    if (!may_be_race)
        write_values(inquiry);
}

static void save_as_seen(Inquiry *inquiry, const Result *failure) {
    Shrinker *shrinker = &inquiry->shrinker;
    const Edit *edit = failed_step(inquiry);
    shrinker->best = repro_copy(&edit->repro, &inquiry->episode->arena);
    for (int i = 0; i < edit->repro.tensor_count; i++)
        shrinker->best.tensors[i].tensor.shape = edit->shapes[i];
    shrinker->best.seed_count = SEEDS_OF_A_RACE;
    shrinker->failure = *failure;
    save(inquiry, "\nit has been seen once, so the spec tries many seeds");
}

static Symptom symptom_of(const Edit *edit, const Result *failure, Arena *arena) {
    const Repro *repro = &edit->repro;
    Reason reason = failure->reason;
    return (Symptom){
        fill_key(fill_key(repro->backward, repro->op->name), repro->implementation->name),
        fill_key(0, failure_gist(failure, arena)),
        reason == REASON_MISMATCH || reason == REASON_MEMORY || reason == REASON_CRASH,
        edit_traits(edit)};
}

// It is saved at once, in case the hunt is killed. But a busy machine can cause one timeout.
static void follow_up(Inquiry *inquiry, const Result *failure, bool fails_alone) {
    if (!fails_alone && failure->reason != REASON_TIMEOUT)
        save_as_seen(inquiry, failure);
    if (fails_alone || fails_with_more_tries(inquiry)) {
        save(inquiry, "");
        shrink_and_save(inquiry);
    }
    Hunt *hunt = inquiry->episode->hunt;
    inquiry->finding->is_dropped |= !inquiry->finding->is_saved;
    if (hunt->stops_at_first && inquiry->finding->is_saved)
        hunt->ledger->is_over = true;
}

void investigate(Episode *episode, const Result *failure) {
    Hunt *hunt = episode->hunt;
    Inquiry inquiry = {{hunt->lane, hunt->request, should_stop, permits},
                       episode,
                       .deadline = clock_now() + hunt->shrinking_seconds};
    Symptom symptom = symptom_of(failed_step(&inquiry), failure, &episode->arena);
    if (ledger_knows(hunt->ledger, symptom))
        return;
    bool fails_alone = fails_after(&inquiry, NULL, 0);
    symptom.traits |= (!fails_alone && episode->step_count > 1) << TRAIT_EARLIER_CALL;
    inquiry.finding = ledger_claim(hunt->ledger, symptom);
    if (inquiry.finding)
        follow_up(&inquiry, failure, fails_alone);
    shrinker_free(&inquiry.shrinker);
}
