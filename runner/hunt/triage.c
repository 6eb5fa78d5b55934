// From a failure in a sequence to a spec that shows it by itself.
#include <stdio.h>

#include "base/clock.h"
#include "base/narrow.h"
#include "hunt/sequence.h"
#include "shrink/passes.h"

enum {
    TRIES_ALONE = 3,   // before earlier calls are suspected
    CONFIRMATIONS = 4, // that a spec must fail in a row, or it gets many seeds
    SEEDS_OF_A_RACE = 40,
    MOST_VALUES = 2000, // that a spec writes out
};

typedef struct Triage {
    Shrinker shrinker;
    CallSequence *sequence;
    Finding *finding;
    double deadline;
    bool varies; // from one run of the same spec to the next
} Triage;

const char *finding_stem(const Repro *repro, Reason reason, Arena *arena) {
    return arena_format(arena, "%s%s-%s-%s", operator_kernel_name(repro->op),
                        repro->backward ? "_backward" : "", repro->implementation->name,
                        reason_name(reason));
}

static bool should_stop(Shrinker *shrinker) {
    const Triage *triage = (Triage *)shrinker;
    return triage->sequence->hunt->shared->is_over || clock_now() > triage->deadline;
}

// The default number of threads depends on the machine and on -j, so a needed one must stay.
static bool permits(Shrinker *shrinker, Edit *edit) {
    bool loses_threads =
        has_several_threads(&shrinker->best) && !opspec_find(edit->repro.options, "threads");
    return !loses_threads &&
           origin_permits(&((Triage *)shrinker)->sequence->origin, edit, &shrinker->scratch);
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

static const Edit *failed_step(const Triage *triage) {
    return &triage->sequence->steps[triage->sequence->step_count - 1];
}

static bool fails_after(void *context, const int64_t *steps, int count) {
    Triage *triage = context;
    CallSequence *sequence = triage->sequence;
    if (should_stop(&triage->shrinker))
        return false;
    Text earlier = {0};
    for (int i = 0; i < count; i++) {
        const Edit *step = &sequence->steps[steps[i]];
        text_format(&earlier, "name: call-%d\n", i + 1);
        repro_write(&step->repro, step->shapes, DETAIL_FULL, &earlier);
        text_add(&earlier, "---\n");
    }
    Edit edit = *failed_step(triage);
    edit.repro.earlier = earlier.data;
    edit.repro.earlier_count = count;
    workers_stop(&sequence->hunt->lane->workers, edit.repro.implementation);
    bool fails = shrinker_adopt_edit(&triage->shrinker, &edit);
    text_free(&earlier);
    return fails;
}

// Leaves the shrinker with the failure, and with the earlier calls that it needs. A race must not
// be taken for that.
static bool fails_with_more_tries(Triage *triage) {
    for (int i = 1; i < TRIES_ALONE; i++)
        if (fails_after(triage, NULL, 0))
            return true;
    int64_t steps[MOST_STEPS];
    int count = triage->sequence->step_count - 1;
    for (int i = 0; i < count; i++)
        steps[i] = i;
    return narrow_items(steps, count, fails_after, triage) > 0;
}

static void save(Triage *triage, const char *remark) {
    Shrinker *shrinker = &triage->shrinker;
    const Hunt *hunt = triage->sequence->hunt;
    Finding *finding = triage->finding;
    finding->implementation = shrinker->best.implementation;
    finding->reason = shrinker->failure.reason;
    snprintf(finding->message, sizeof finding->message, "%s%s", shrinker->failure.message, remark);
    if (finding->reason == REASON_TIMEOUT)
        shrinker->best.timeout = hunt->lane->config.timeout;
    Text spec = {0};
    shrinker_write(shrinker, &spec);
    finding_save(hunt->shared, finding, hunt->folder,
                 finding_stem(&shrinker->best, finding->reason, &shrinker->scratch), &spec);
    text_free(&spec);
}

// A race may fail every time here and still pass elsewhere, but it seldom fails in the same words.
static bool fails_every_time(Triage *triage) {
    Shrinker *shrinker = &triage->shrinker;
    int count = shrinker->failure.reason == REASON_TIMEOUT ? 0 : CONFIRMATIONS;
    const char *first = NULL;
    for (int i = 0; i < count && !triage->sequence->hunt->shared->is_over; i++) {
        if (!shrinker_confirm(shrinker))
            return false;
        const char *words = shrinker->failure.message;
        first = first ? first : arena_string(&triage->sequence->arena, words);
        triage->varies |= strncmp(first, words, strcspn(words, "\n")) != 0;
    }
    return true;
}

// Written values last from release to release, and show the right outputs too.
static void write_values(Triage *triage) {
    Shrinker *shrinker = &triage->shrinker;
    if (should_stop(shrinker) || repro_size(&shrinker->best) > MOST_VALUES ||
        shrinker->best.earlier_count)
        return;
    shrinker->best.is_generated = false;
    shrinker->permits = NULL;
    shrinker->starts_afresh = false;
    simplify_values(shrinker);
    if (fails_every_time(triage))
        save(triage, "");
}

static void shrink_and_save(Triage *triage) {
    Shrinker *shrinker = &triage->shrinker;
    try_one_thread(shrinker);
    shrink(shrinker);
    bool is_steady = fails_every_time(triage);
    // Shrinking a race leads to a case that seldom shows it.
    if (!is_steady)
        shrinker_start_over(shrinker);
    Edit best = shrinker_edit(shrinker);
    if (!finding_revise(triage->sequence->hunt->shared, triage->finding, edit_features(&best)))
        return;
    bool may_be_race = !is_steady || triage->varies || has_several_threads(&best.repro);
    shrinker->best.seed_count = may_be_race ? SEEDS_OF_A_RACE : 1;
    save(triage, may_be_race ? "\nit may be a race, so the spec tries many seeds" : "");
    if (!may_be_race)
        write_values(triage);
}

static void save_as_seen(Triage *triage, const Result *failure) {
    Shrinker *shrinker = &triage->shrinker;
    const Edit *edit = failed_step(triage);
    shrinker->best = repro_copy(&edit->repro, &triage->sequence->arena);
    for (int i = 0; i < edit->repro.tensor_count; i++)
        shrinker->best.tensors[i].tensor.shape = edit->shapes[i];
    shrinker->best.seed_count = SEEDS_OF_A_RACE;
    shrinker->failure = *failure;
    save(triage, "\nit has been seen once, so the spec tries many seeds");
}

static FaultSignature signature_of(const Edit *edit, const Result *failure, Arena *arena) {
    const Repro *repro = &edit->repro;
    Reason reason = failure->reason;
    return (FaultSignature){
        fill_key(fill_key(repro->backward, repro->op->name), repro->implementation->name),
        fill_key(0, failure_gist(failure, arena)),
        reason == REASON_MISMATCH || reason == REASON_MEMORY || reason == REASON_CRASH,
        edit_features(edit)};
}

// It is saved at once, in case the hunt is killed. But a busy machine can cause one timeout.
static void reproduce_and_save(Triage *triage, const Result *failure, bool fails_alone) {
    if (!fails_alone && failure->reason != REASON_TIMEOUT)
        save_as_seen(triage, failure);
    if (fails_alone || fails_with_more_tries(triage)) {
        save(triage, "");
        shrink_and_save(triage);
    }
    Hunt *hunt = triage->sequence->hunt;
    triage->finding->is_dropped |= !triage->finding->is_saved;
    if (hunt->stops_at_first && triage->finding->is_saved)
        hunt->shared->is_over = true;
}

void triage_failure(CallSequence *sequence, const Result *failure) {
    Hunt *hunt = sequence->hunt;
    Triage triage = {{hunt->lane, hunt->request, should_stop, permits},
                     sequence,
                     .deadline = clock_now() + hunt->shrinking_seconds};
    FaultSignature signature = signature_of(failed_step(&triage), failure, &sequence->arena);
    if (fault_is_known(hunt->shared, signature))
        return;
    bool fails_alone = fails_after(&triage, NULL, 0);
    signature.features |= (!fails_alone && sequence->step_count > 1) << FEATURE_EARLIER_CALL;
    triage.finding = finding_claim(hunt->shared, signature);
    if (triage.finding)
        reproduce_and_save(&triage, failure, fails_alone);
    shrinker_free(&triage.shrinker);
}
