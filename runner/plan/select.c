// Which implementations run one combination, and what its id is.
#include "plan/segment.h"

#include "result/id.h"

static void add_impl(Job *job, const Implementation *implementation) {
    for (int i = 0; i < job->impl_count; i++)
        if (job->impls[i] == implementation)
            return;
    job->impls[job->impl_count++] = implementation;
}

// The baseline joins no case unasked, since it would only be compared with itself.
static void add_usual_impls(const Plan *plan, const Node *listed, Job *job) {
    const ImplList *known_impls = plan->store.known_impls;
    for (int i = 0; i < plan->impl_count; i++)
        add_impl(job, plan->impls[i]);
    if (plan->request.impls.count)
        return;
    for (int i = 0; i < node_length(listed); i++)
        add_impl(job, impl_list_find(known_impls, node_item(listed, i)->text));
    for (int i = 0; i < known_impls->count; i++) {
        const Implementation *candidate = known_impls->items[i];
        bool joins = candidate->plugin ||
                     (!listed && !candidate->on_request && !implementation_is_reference(candidate));
        if (joins && candidate != job->test_case.baseline &&
            implementation_has(candidate, job->test_case.problem.op))
            add_impl(job, candidate);
    }
}

static Picks picks_of(const Picks *all, int64_t combination) {
    int low = 0, high = all->count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (all->items[middle].combination < combination)
            low = middle + 1;
        else
            high = middle;
    }
    while (high < all->count && all->items[high].combination == combination)
        high++;
    return (Picks){all->items + low, high - low};
}

// NULL asks whether they take the case's usual implementations.
static bool picks_have(const Picks *picks, const Implementation *implementation) {
    for (int i = 0; i < picks->count; i++)
        if (picks->items[i].impl == implementation)
            return true;
    return false;
}

static void apply_picks(const Segment *segment, int64_t combination, Job *job) {
    Picks both[] = {picks_of(&segment->picks, EVERY_COMBINATION),
                    picks_of(&segment->picks, combination)};
    bool keeps_all = segment->is_whole || picks_have(&both[0], NULL) || picks_have(&both[1], NULL);
    int kept = 0;
    for (int i = 0; i < job->impl_count; i++)
        if (keeps_all || picks_have(&both[0], job->impls[i]) || picks_have(&both[1], job->impls[i]))
            job->impls[kept++] = job->impls[i];
    job->impl_count = kept;
    for (size_t i = 0; i < LENGTH(both); i++)
        for (int j = 0; j < both[i].count; j++)
            if (both[i].items[j].impl)
                add_impl(job, both[i].items[j].impl);
}

static void name_job(Plan *plan, const Segment *segment, Arena *arena, Job *job) {
    const Matrix *matrix = segment->combination.matrix;
    Param *params = ARENA_NEW(arena, Param, matrix->axis_count);
    for (int i = 0; i < matrix->axis_count; i++) {
        const char *label = axis_label(&matrix->axes[i], segment->combination.choices[i], arena);
        params[i] = (Param){matrix->axes[i].key->text, label, label_is_literal(label)};
    }
    job->params = params;
    job->param_count = matrix->axis_count;
    text_clear(&plan->id);
    text_add(&plan->id, segment->id_start);
    id_add_variant(&plan->id, segment->template->name, params, matrix->axis_count);
    job->id_stem = arena_substring(arena, plan->id.data, plan->id.length);
    job->variant = job->id_stem + strlen(segment->id_start);
}

const char *job_result_id(const Job *job, const Implementation *implementation, Arena *arena) {
    Text id = {0};
    text_add(&id, job->id_stem);
    text_add(&id, "@");
    id_add_part(&id, implementation->name);
    return text_finish(&id, arena);
}

static bool has_tag(const PlanRequest *request, const Case *test_case) {
    for (int i = 0; i < request->tags.count; i++)
        if (strings_have(&test_case->tags, request->tags.items[i]))
            return true;
    return !request->tags.count;
}

static bool contains_any(const char *id, const Strings *texts) {
    for (int i = 0; i < texts->count; i++)
        if (strstr(id, texts->items[i]))
            return true;
    return false;
}

static bool is_wanted(const PlanRequest *request, const Job *job,
                      const Implementation *implementation, Arena *arena) {
    if (request->has_device && implementation->device != request->device)
        return false;
    if (!request->keywords.count && !request->excluded.count && !request->only)
        return true;
    const char *id = job_result_id(job, implementation, arena);
    return (!request->keywords.count || contains_any(id, &request->keywords)) &&
           !contains_any(id, &request->excluded) &&
           (!request->only || table_find_text(request->only, id));
}

Outcome job_select(Plan *plan, Segment *segment, int64_t index, Arena *arena, Reader *reader,
                   Job *job) {
    Store *store = &plan->store;
    int64_t number = segment->numbers ? segment->numbers[index] : index;
    long errors = store_errors(store);
    combination_seek(&segment->combination, number);
    if (!template_keeps(segment->template, store, &segment->combination))
        return store_errors(store) > errors ? JOB_WRONG : JOB_EXCLUDED;

    *job = (Job){.spec = segment->spec, .number = segment->first + index};
    *reader = (Reader){store, arena, segment->template, &segment->combination, &job->test_case};
    if (!case_read_heading(reader))
        return JOB_WRONG;
    if (!has_tag(&plan->request, &job->test_case))
        return JOB_UNSELECTED;
    name_job(plan, segment, arena, job);
    job->impls = ARENA_NEW(arena, const Implementation *, store->known_impls->count);
    add_usual_impls(plan, reader->keys[KEY_IMPLEMENTATIONS], job);
    if (segment->picks.count)
        apply_picks(segment, number, job);
    if (!job->impl_count)
        return JOB_UNCLAIMED;

    int kept = 0;
    for (int i = 0; i < job->impl_count; i++)
        if (is_wanted(&plan->request, job, job->impls[i], arena))
            job->impls[kept++] = job->impls[i];
    job->impl_count = kept;
    return kept ? JOB_SELECTED : JOB_UNSELECTED;
}

bool job_read_earlier(Plan *plan, const Segment *segment, Arena *arena, Job *job) {
    job->needs_new_worker = segment->template->keys[KEY_AFTER];
    job->earlier_count = segment->template->after_count;
    job->earlier = job->earlier_count ? ARENA_NEW(arena, Job, job->earlier_count) : NULL;
    for (int i = 0; i < job->earlier_count; i++) {
        const Template *template = segment->template->after[i];
        Segment *own = arena_copy(arena, segment, sizeof *segment);
        own->template = template;
        own->combination = (Combination){&template->matrix};
        Job *earlier = &job->earlier[i];
        *earlier = (Job){.spec = job->spec, .impls = job->impls, job->impl_count, .number = -1};
        Reader reader = {&plan->store, arena, template, &own->combination, &earlier->test_case};
        if (!case_read_heading(&reader) || !case_read_body(&reader))
            return false;
        name_job(plan, own, arena, earlier);
    }
    return true;
}
