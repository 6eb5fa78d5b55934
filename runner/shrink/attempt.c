#include "shrink/attempt.h"

#include <ctype.h>

#include "lane/call.h"
#include "shrink/spell.h"

// What of a failure's first line must stay: its words, or for wrong values the output's name.
const char *failure_gist(const Result *failure, Arena *arena) {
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
    const Repro *form; // that was run, or NULL
    bool takes_any, has_caught;
} Catch;

static void see_failure(Observer *observer, const Case *test_case,
                        const Implementation *implementation, const Settings *settings,
                        const Result *result) {
    Catch *catch = (Catch *)observer;
    Shrinker *shrinker = catch->shrinker;
    Arena *scratch = &shrinker->scratch;
    if (catch->has_caught ||
        (!catch->takes_any &&
         strcmp(failure_gist(result, scratch), failure_gist(&shrinker->failure, scratch)) != 0))
        return;
    catch->has_caught = true;
    Arena arena = {0};
    Repro *best = &shrinker->best;
    *best = repro_of(test_case, implementation, settings, result->seed, &arena);
    if (catch->form) {
        best->is_generated = catch->form->is_generated;
        best->earlier = arena_string(&arena, catch->form->earlier);
        best->earlier_count = catch->form->earlier_count;
    }
    shrinker->failure = (Result){.reason = result->reason,
                                 .message = arena_string(&arena, result->message),
                                 .kernel = arena_string(&arena, result->kernel),
                                 .version = arena_string(&arena, result->version),
                                 .isa = arena_string(&arena, result->isa),
                                 .hardware = arena_string(&arena, result->hardware)};
    if (catch->takes_any) {
        arena_free(&shrinker->original.arena);
        shrinker->original = (Original){shrinker->best, shrinker->failure, arena};
        return;
    }
    arena_free(&shrinker->kept);
    shrinker->kept = arena;
}

static bool run_watched(Shrinker *shrinker, Job *job, const Repro *form, bool takes_any) {
    Catch catch = {{see_failure}, shrinker, form, takes_any};
    if (shrinker->starts_afresh)
        workers_free(&shrinker->lane->workers);
    shrinker->lane->observer = &catch.observer;
    lane_run(shrinker->lane, job, &shrinker->scratch);
    shrinker->lane->observer = NULL;
    return catch.has_caught;
}

bool shrinker_adopt(Shrinker *shrinker, Job *job) {
    return run_watched(shrinker, job, NULL, true);
}

Edit shrinker_edit(Shrinker *shrinker) {
    return edit_of(&shrinker->best, &shrinker->scratch);
}

static bool read_back(Shrinker *shrinker, const Edit *edit, Detail detail, Reading *reading) {
    return reading_open(reading, shrinker->request, edit, detail, &shrinker->scratch);
}

static void close_reading(Shrinker *shrinker, Reading *reading) {
    reading_close(reading);
    arena_reset(&shrinker->scratch);
}

bool shrinker_adopt_edit(Shrinker *shrinker, const Edit *edit) {
    Reading reading;
    bool fails = read_back(shrinker, edit, DETAIL_FULL, &reading) &&
                 run_watched(shrinker, &reading.job, &edit->repro, true);
    close_reading(shrinker, &reading);
    return fails;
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
                       (edit->repro.is_generated ||
                        hand_over_data(edit, &reading.job.test_case, &shrinker->scratch)) &&
                       run_watched(shrinker, &reading.job, &edit->repro, false);
    close_reading(shrinker, &reading);
    return still_fails;
}

bool shrinker_try(Shrinker *shrinker, Edit *edit) {
    return !shrinker->should_stop(shrinker) &&
           (!shrinker->permits || shrinker->permits(shrinker, edit)) && edit_fails(shrinker, edit);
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
                 run_watched(shrinker, &reading.job, &edit->repro, false);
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

bool shrinker_confirm(Shrinker *shrinker) {
    Edit edit = shrinker_edit(shrinker);
    if (!text_fails(shrinker, &edit))
        return false;
    Arena arena = {0};
    const Repro *best = &shrinker->best;
    const Tensor *outputs =
        best->expected || best->is_generated ? NULL : find_right_outputs(shrinker, &arena);
    if (outputs) {
        edit = shrinker_edit(shrinker);
        edit.repro.expected = outputs;
        text_fails(shrinker, &edit);
    }
    arena_free(&arena);
    return true;
}

static const char *describe(const Shrinker *shrinker, Arena *arena) {
    const Result *failure = &shrinker->failure;
    const char *facts[] = {failure->isa, failure->hardware, failure->kernel,
                           "opspec " OPSPEC_VERSION};
    Text line = {0};
    text_format(&line, "%s on %s%s%s", reason_name(failure->reason),
                shrinker->best.implementation->name, failure->version ? " " : "",
                failure->version ? failure->version : "");
    for (size_t i = 0; i < LENGTH(facts); i++)
        if (facts[i])
            text_format(&line, ", %s", facts[i]);
    text_format(&line, ". %.*s", (int)strcspn(failure->message, "\n"), failure->message);
    return text_finish(&line, arena);
}

void shrinker_write(Shrinker *shrinker, Text *spec) {
    Edit edit = shrinker_edit(shrinker);
    text_format(spec, "%sdescription: ", edit.repro.earlier ? edit.repro.earlier : "");
    spell_text(spec, describe(shrinker, &shrinker->scratch));
    text_add(spec, "\n");
    repro_write(&edit.repro, edit.shapes, DETAIL_FULL, spec);
}

void shrinker_free(Shrinker *shrinker) {
    arena_free(&shrinker->original.arena);
    arena_free(&shrinker->kept);
    arena_free(&shrinker->scratch);
}
