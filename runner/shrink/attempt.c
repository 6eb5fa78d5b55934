#include "shrink/attempt.h"

#include <ctype.h>

#include "lane/call.h"
#include "shrink/write.h"

// What of a failure's first line must stay: its words, or for wrong values the output's name.
static const char *gist(const Result *failure, Arena *arena) {
    bool is_of_values =
        failure->reason == REASON_MISMATCH || failure->reason == REASON_NONDETERMINISTIC;
    char *words = arena_substring(arena, failure->message,
                                  strcspn(failure->message, is_of_values ? "[:\n" : "\n"));
    char *end = words;
    for (const char *at = words; *at; at++)
        if (isalpha((unsigned char)*at))
            *end++ = *at;
    *end = '\0';
    return arena_format(arena, "%s %s %s", reason_name(failure->reason),
                        failure->kernel ? failure->kernel : "", words);
}

typedef struct Catch {
    Observer observer;
    Shrinker *shrinker;
    bool takes_any, has_caught;
} Catch;

static void see_failure(Observer *observer, const Case *test_case,
                        const Implementation *implementation, const Settings *settings,
                        const Result *result) {
    Catch *catch = (Catch *)observer;
    Shrinker *shrinker = catch->shrinker;
    Arena *scratch = &shrinker->scratch;
    if (catch->has_caught || (!catch->takes_any && strcmp(gist(result, scratch),
                                                          gist(&shrinker->failure, scratch)) != 0))
        return;
    catch->has_caught = true;
    Arena arena = {0};
    shrinker->best = repro_of(test_case, implementation, settings, result->seed, &arena);
    shrinker->failure = (Result){.reason = result->reason,
                                 .message = arena_string(&arena, result->message),
                                 .kernel = arena_string(&arena, result->kernel),
                                 .version = arena_string(&arena, result->version),
                                 .isa = arena_string(&arena, result->isa),
                                 .hardware = arena_string(&arena, result->hardware)};
    if (catch->takes_any) {
        shrinker->original = (Original){shrinker->best, shrinker->failure, arena};
        return;
    }
    arena_free(&shrinker->kept);
    shrinker->kept = arena;
}

static bool run_watched(Shrinker *shrinker, Job *job, bool takes_any) {
    Catch catch = {{see_failure}, shrinker, takes_any};
    if (shrinker->starts_afresh)
        workers_free(&shrinker->lane->workers);
    shrinker->lane->observer = &catch.observer;
    lane_run(shrinker->lane, job, &shrinker->scratch);
    shrinker->lane->observer = NULL;
    return catch.has_caught;
}

bool shrinker_adopt(Shrinker *shrinker, Job *job) {
    return run_watched(shrinker, job, true);
}

Edit shrinker_edit(Shrinker *shrinker) {
    Edit edit = {repro_copy(&shrinker->best, &shrinker->scratch),
                 ARENA_NEW(&shrinker->scratch, Shape, shrinker->best.tensor_count)};
    for (int i = 0; i < edit.repro.tensor_count; i++)
        edit.shapes[i] = edit.repro.tensors[i].tensor.shape;
    return edit;
}

// A spec's text, read back. Most edits that make no sense end here, as spec errors.
typedef struct Reading {
    Diagnostics diagnostics;
    Plan *plan;
    Job job;
} Reading;

static bool read_back(Shrinker *shrinker, const Edit *edit, Detail detail, Reading *reading) {
    Text text = {0};
    repro_write(&edit->repro, edit->shapes, detail, &text);
    PlanRequest request = {.known_impls = shrinker->known_impls,
                           .piped_text = text_finish(&text, &shrinker->scratch)};
    strings_add(&request.targets, &shrinker->scratch, "-");
    strings_add(&request.impls, &shrinker->scratch, edit->repro.implementation->name);
    *reading = (Reading){0};
    reading->plan = plan_load(&request, &reading->diagnostics);
    plan_check(reading->plan, &reading->diagnostics);
    const Case *test_case = &reading->job.test_case;
    return !reading->diagnostics.raised &&
           plan_job(reading->plan, 0, &shrinker->scratch, &reading->job) &&
           !test_case->unfinished && test_case->operand_count == edit->repro.tensor_count &&
           (test_case->invalid != NULL) == edit->repro.is_invalid;
}

static void close_reading(Shrinker *shrinker, Reading *reading) {
    plan_free(reading->plan);
    diagnostics_free(&reading->diagnostics);
    arena_reset(&shrinker->scratch);
}

// Gives the case the reproducer's data, cut to the shapes that it has now.
static bool hand_over_data(const Edit *edit, Case *test_case, Arena *arena) {
    for (int i = 0; i < test_case->operand_count; i++) {
        Operand *operand = &test_case->operands[i];
        const Tensor *old = &edit->repro.tensors[i].tensor;
        if (!operand_is_sent(operand))
            continue;
        if (!old->data || old->dtype != operand->tensor.dtype)
            return false;
        Tensor cropped = tensor_crop(old, &operand->tensor.shape, edit->crop, arena);
        if (!cropped.data)
            return false;
        operand->tensor.sparse = cropped.sparse;
        test_case->recipes[i] = (Recipe){.kind = RECIPE_VALUES, .values = cropped.data};
    }
    return true;
}

static bool edit_fails(Shrinker *shrinker, const Edit *edit) {
    shrinker->tries++;
    Reading reading;
    bool still_fails = read_back(shrinker, edit, DETAIL_OUTLINE, &reading) &&
                       hand_over_data(edit, &reading.job.test_case, &shrinker->scratch) &&
                       run_watched(shrinker, &reading.job, false);
    close_reading(shrinker, &reading);
    return still_fails;
}

bool shrinker_try(Shrinker *shrinker, const Edit *edit) {
    return !shrinker->should_stop(shrinker) && edit_fails(shrinker, edit);
}

bool shrinker_repeat(Shrinker *shrinker) {
    Edit edit = shrinker_edit(shrinker);
    return edit_fails(shrinker, &edit);
}

void shrinker_start_over(Shrinker *shrinker) {
    shrinker->best = shrinker->original.repro;
    shrinker->failure = shrinker->original.failure;
}

// In a new worker, as it will be for whoever runs the spec.
static bool text_fails(Shrinker *shrinker, const Edit *edit) {
    shrinker->starts_afresh = true;
    Reading reading;
    bool fails = read_back(shrinker, edit, DETAIL_FULL, &reading) &&
                 run_watched(shrinker, &reading.job, false);
    close_reading(shrinker, &reading);
    return fails;
}

// The reference's outputs for the best reproducer, in `arena`, or NULL. Expected values demand one
// answer at a tie, so where there may be a choice they would fail a mended kernel.
static const Tensor *find_right_outputs(Shrinker *shrinker, Arena *arena) {
    enum { SECONDS = 10 };
    Edit edit = shrinker_edit(shrinker);
    Reading reading;
    Case *test_case = &reading.job.test_case;
    KernelRun run = {0};
    Text why = {0};
    if (read_back(shrinker, &edit, DETAIL_FULL, &reading) && !operator_is_custom(edit.repro.op) &&
        !test_case->settings.expect.error &&
        inputs_make(test_case, &(DataSet){.variant = reading.job.variant}, arena, &why))
        run = call_reference(test_case, &test_case->settings.precision, SECONDS, arena);
    text_free(&why);
    close_reading(shrinker, &reading);
    return run.has_choice ? NULL : run.outputs;
}

bool shrinker_write(Shrinker *shrinker, Text *spec) {
    Edit edit = shrinker_edit(shrinker);
    if (!text_fails(shrinker, &edit))
        return false;
    Arena arena = {0};
    const Tensor *outputs = shrinker->best.expected ? NULL : find_right_outputs(shrinker, &arena);
    if (outputs) {
        edit = shrinker_edit(shrinker);
        edit.repro.expected = outputs;
        text_fails(shrinker, &edit);
    }
    arena_free(&arena);
    edit = shrinker_edit(shrinker);
    repro_write(&edit.repro, edit.shapes, DETAIL_FULL, spec);
    return true;
}

void shrinker_free(Shrinker *shrinker) {
    arena_free(&shrinker->original.arena);
    arena_free(&shrinker->kept);
    arena_free(&shrinker->scratch);
}
