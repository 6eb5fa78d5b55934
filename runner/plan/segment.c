#include "plan/segment.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/order.h"
#include "plan/sample.h"
#include "result/id.h"

// Implementations that only ids name are listed by name, whatever the ids' order.
static int compare_picks(const void *left, const void *right) {
    const Pick *a = left, *b = right;
    int order = compare_int64(&a->combination, &b->combination);
    return order ? order : strcmp(a->impl ? a->impl->name : "", b->impl ? b->impl->name : "");
}

static Diagnostic *reject_walk(Store *store, const Template *template) {
    const Node *matrix = template->keys[KEY_MATRIX];
    return diagnose(store->diagnostics, matrix ? matrix->position : template->position,
                    "this matrix of %" PRId64
                    " takes the run past the limit of 100 million combinations walked",
                    template->matrix.size);
}

bool plan_afford(Plan *plan, const Segment *segment) {
    // A sample has paid while it was drawn.
    if (segment->numbers)
        return true;
    if (segment->count > plan->budget) {
        diagnostic_hint(reject_walk(&plan->store, segment->template), "keep some with \"sample\"");
        return false;
    }
    plan->budget -= segment->count;
    return true;
}

static const Node *filter_of(const Template *template) {
    const Node *where = template->keys[KEY_WHERE];
    return where ? where : template->keys[KEY_EXCLUDE];
}

void reject_empty_matrix(Store *store, const Template *template) {
    REJECT(store, filter_of(template), "no combination is left after this");
}

static bool draw_sample(Plan *plan, const Template *template, int64_t **numbers, int64_t *count) {
    Store *store = &plan->store;
    long errors = store_errors(store);
    int64_t budget = plan->budget;
    bool is_drawn = sample_draw(store, template, &plan->budget, numbers, count);
    if (!is_drawn && !*count && template->sample <= budget)
        diagnostic_hint(
            REJECT(store, filter_of(template),
                   "no combination is left after this, of the %" PRId64 " tried", budget),
            "a run walks at most 100 million, and the matrix has %" PRId64, template->matrix.size);
    else if (!is_drawn)
        diagnostic_hint(reject_walk(store, template),
                        "by then, %" PRId64 " of the sample's %" PRId64 " had been found", *count,
                        template->sample);
    else if (!*count && store_errors(store) == errors)
        reject_empty_matrix(store, template);
    return store_errors(store) == errors;
}

// An id reaches a combination that is not in the sample too, since samples shift as axes grow.
static bool list_combinations(Plan *plan, Segment *segment) {
    const Template *template = segment->template;
    const Picks *picks = &segment->picks;
    bool wants_all = segment->is_whole || picks->items[0].combination == EVERY_COMBINATION;
    segment->count = template->matrix.size;
    if (wants_all && (!template->sample || template->sample >= segment->count))
        return true;

    int64_t *numbers = NULL, count = 0;
    if (wants_all && !draw_sample(plan, template, &numbers, &count))
        return false;
    for (int i = 0; i < picks->count; i++)
        if (picks->items[i].combination != EVERY_COMBINATION)
            *ARENA_PUSH(&plan->store.arena, numbers, count) = picks->items[i].combination;
    if (!numbers)
        return false;
    qsort(numbers, (size_t)count, sizeof *numbers, compare_int64);
    segment->numbers = numbers;
    segment->count = 1;
    for (int64_t i = 1; i < count; i++)
        if (numbers[i] != numbers[segment->count - 1])
            numbers[segment->count++] = numbers[i];
    return true;
}

static void add_segment(Plan *plan, Segment *segment) {
    Arena *arena = &plan->store.arena;
    const Matrix *matrix = &segment->template->matrix;
    if (segment->picks.count)
        qsort(segment->picks.items, (size_t)segment->picks.count, sizeof(Pick), compare_picks);
    if (!list_combinations(plan, segment))
        return;
    // Far below overflow, even when multiplied by the number of implementations.
    if (segment->count > ((int64_t)1 << 52) - plan->size) {
        diagnostic_hint(reject_walk(&plan->store, segment->template), "keep some with \"sample\"");
        return;
    }
    segment->combination = (Combination){matrix, ARENA_NEW(arena, int64_t, matrix->axis_count)};
    segment->first = plan->size;
    plan->size += segment->count;
    *ARENA_PUSH(arena, plan->segments, plan->segment_count) = *segment;
}

void plan_add_segments(Plan *plan, Target *target) {
    Text text = {0};
    id_add_path(&text, target->spec.path);
    text_add(&text, "::");
    const char *id_start = text_finish(&text, &plan->store.arena);
    for (int i = 0; i < target->spec.template_count; i++) {
        const Template *template = target->spec.templates[i];
        const Picks *picks = table_find_text(&target->picks, template->name);
        if (!template->is_broken && (picks || target->is_whole))
            add_segment(plan, &(Segment){template, target->spec.path, id_start,
                                         .is_whole = target->is_whole,
                                         .picks = picks ? *picks : (Picks){0}, .target = target});
    }
}
