#include "hunt/origin.h"

#include <math.h>
#include <stdlib.h>

#include "base/order.h"
#include "base/shuffle.h"
#include "spec/template.h"

enum { MOST_WRITTEN = 1 << 16, MOST_CASES_COMPARED = 200, JOBS_A_CASE = 16 };

double case_weight(const Case *test_case) {
    enum { OPERATIONS_AN_ELEMENT = 64 };
    const Problem *problem = &test_case->problem;
    double weight = 0;
    for (int i = 0; i < test_case->operand_count; i++)
        weight += (double)shape_count(&test_case->operands[i].tensor.shape);
    if (test_case->unfinished)
        return weight;
    if (problem->op->operations)
        weight += problem->op->operations(problem) / OPERATIONS_AN_ELEMENT;
    if (problem->op->formula && problem->op->scratch)
        weight = fmax(weight, problem->op->scratch(problem, 1) / 64);
    return weight;
}

static Edit generated_edit(const Case *test_case, const Implementation *implementation,
                           const Settings *settings, Arena *arena) {
    for (int i = 0; i < test_case->operand_count; i++) // it may be that of a trial that is over
        test_case->operands[i].tensor.data = NULL;
    Repro repro = repro_of(test_case, implementation, settings, 0, arena);
    repro.is_generated = true;
    repro.expected = NULL;
    return edit_of(&repro, arena);
}

// A reproducer leaves out those that have their default.
static void add_written_attrs(Repro *repro, const Case *test_case, Arena *arena) {
    for (const Attr *attr = test_case->problem.attrs; attr; attr = attr->next)
        if (node_get(test_case->template->keys[KEY_ATTRS], attr->name))
            repro->attrs = attrs_with(arena, repro->attrs, *attr);
}

static bool is_written(const Recipe *recipe) {
    return recipe->kind == RECIPE_VALUES || recipe->kind == RECIPE_FILE;
}

// Written data may mean anything to an own operator, so they stay, as a cycle.
static bool keep_written(ReproTensor *described, const Recipe *recipe, Arena *arena) {
    Tensor tensor = described->tensor;
    if (recipe->is_example) {
        described->fill.fill = (Fill){recipe->is_positive ? FILL_UNIFORM : FILL_STANDARD, {0.5, 2}};
        return true;
    }
    Text why = {0};
    bool is_kept = tensor_count(&tensor) <= MOST_WRITTEN && !tensor.sparse &&
                   recipe_make(recipe, 0, &tensor, arena, &why);
    text_free(&why);
    if (is_kept && tensor_count(&tensor)) {
        recipe_override(recipe, &tensor);
        described->fill.fill =
            (Fill){FILL_CYCLE, .elements = tensor.data, .element_count = tensor_count(&tensor)};
    }
    return is_kept;
}

static int64_t cycle_item(const ReproTensor *tensor, int64_t index) {
    int64_t item;
    dtype_load_integers(tensor->tensor.dtype, tensor->fill.fill.elements, index, 1, &item);
    return item;
}

// Rows of plain indices or flags can be repeated, but not offsets, nor slots that are all distinct.
static bool has_plain_rows(const ReproTensor *tensor, Arena *arena) {
    int64_t count = tensor->fill.fill.element_count;
    if (dtype_info(tensor->tensor.dtype)->precision)
        return false;
    int64_t *items = ARENA_NEW(arena, int64_t, count);
    bool rises = true, repeats = false;
    for (int64_t i = 0; i < count; i++) {
        items[i] = cycle_item(tensor, i);
        rises &= i == 0 || items[i] >= items[i - 1];
    }
    qsort(items, (size_t)count, sizeof *items, compare_int64);
    for (int64_t i = 1; i < count; i++)
        repeats |= items[i] == items[i - 1] && items[i] > 0;
    return repeats && !rises;
}

// Sizes stay tied only if they are equal in this case too.
static void untie(Origin *origin, Sizes sizes, Arena *arena) {
    SizeRule *before = arena_copy(arena, origin->rules, (size_t)sizes.count * sizeof *before);
    for (int i = 0; i < sizes.count; i++) {
        int leader = before[i].leader;
        while (before[leader].leader != before[i].leader ||
               size_get(&sizes.items[leader]) != size_get(&sizes.items[i]))
            leader++;
        origin->rules[i].leader = leader;
        origin->rules[i].is_fixed &= size_get(&sizes.items[i]) == 1;
    }
}

static void compare_with_job(Origin *origin, Plan *plan, int64_t number, Arena *arena) {
    const Repro *own = &origin->edit.repro;
    Job job;
    if (!plan_job(plan, number, arena, &job) ||
        strcmp(job.test_case.problem.op->name, own->op->name) != 0 || job.test_case.invalid)
        return;
    Edit other =
        generated_edit(&job.test_case, own->implementation, &job.test_case.settings, arena);
    Sizes sizes = edit_sizes(&other, arena);
    if (sizes.count == origin->rule_count &&
        (job.test_case.unfinished != NULL) == own->has_inferred_shapes)
        untie(origin, sizes, arena);
}

// A size that is always 1 is most likely there to broadcast. Looking at only some of the written
// cases can only tie more.
static void find_rules(Origin *origin, Plan *plan, const Case *test_case, Arena *arena) {
    Sizes sizes = edit_sizes(&origin->edit, arena);
    origin->rule_count = sizes.count;
    origin->rules = ARENA_NEW(arena, SizeRule, sizes.count + 1);
    for (int i = 0; i < sizes.count; i++)
        origin->rules[i] =
            (SizeRule){size_get(&sizes.items[i]), .is_fixed = sizes.items[i].kind == SIZE_OF_AXIS};
    untie(origin, sizes, arena);
    Arena scratch = {0};
    for (int i = 0; i < MIN(plan_case_count(plan), MOST_CASES_COMPARED); i++) {
        JobRange jobs = plan_case_jobs(plan, (int)shuffled(0, i, plan_case_count(plan)));
        for (int64_t j = 0; j < MIN(jobs.count, JOBS_A_CASE); j++) {
            compare_with_job(origin, plan, jobs.first + shuffled(0, j, jobs.count), &scratch);
            arena_reset(&scratch);
        }
    }
    arena_free(&scratch);

    for (int i = 0; i < sizes.count; i++) {
        const Size *size = &sizes.items[i];
        if (size->kind != SIZE_OF_AXIS)
            continue;
        const ReproTensor *tensor = &origin->edit.repro.tensors[size->holder];
        const Recipe *recipe = &test_case->recipes[size->holder];
        bool is_first_axis = size->from_back == tensor->tensor.shape.rank - 1;
        if (is_written(recipe) && !recipe->is_example)
            origin->rules[i].is_fixed |= !is_first_axis || !has_plain_rows(tensor, arena);
    }
}

bool origin_of(Origin *origin, Plan *plan, PlanRequest request, Job *job, const Result *result,
               Arena *arena) {
    const Case *test_case = &job->test_case;
    const Operator *op = test_case->problem.op;
    Settings settings =
        case_settings(test_case, &(ImplFacts){job->impls[0], result->version, result->isa});
    if (settings.expect.error || settings.xfail.reason || test_case->baseline_kind == BASELINE_NONE)
        return false;
    settings.expect.print_error = 0;
    *origin =
        (Origin){generated_edit(test_case, job->impls[0], &settings, arena), case_weight(test_case),
                 test_case->baseline && implementation_makes_inputs(test_case->baseline, op)};
    Repro *repro = &origin->edit.repro;
    for (int i = 0; i < repro->tensor_count; i++) {
        ReproTensor *tensor = &repro->tensors[i];
        if (strstr(tensor->layout, "strides")) // which fit no other shape
            tensor->layout =
                layout_is_contiguous(&test_case->operands[i].layout, &tensor->tensor.shape)
                    ? "contiguous"
                    : "strided";
        tensor->is_far = false;
        if (operator_is_custom(op) && is_written(&test_case->recipes[i]) &&
            !keep_written(tensor, &test_case->recipes[i], arena))
            return false;
    }
    if (operator_is_custom(op)) {
        find_rules(origin, plan, test_case, arena);
    } else {
        add_written_attrs(repro, test_case, arena);
        origin->ties = ties_of(&origin->edit, request, arena);
    }
    return true;
}

// The largest of an integer tensor's written data, or -1.
static int64_t largest_index(const ReproTensor *tensor, const Shape *shape) {
    const Fill *fill = &tensor->fill.fill;
    if (!(tensor->tensor.dtype & (DTYPES_SIGNED | DTYPES_UNSIGNED)) ||
        fill->kind == FILL_STANDARD || fill->kind == FILL_SPECIAL)
        return -1;
    double last = (double)shape_count(shape) - 1;
    if (tensor->fill.is_permutation)
        return (int64_t)last;
    if (fill->kind == FILL_RAMP)
        return (int64_t)fmin(fill->reals[0] + fmax(fill->reals[1] * last, 0), 0x1p62);
    if (fill->kind != FILL_CYCLE)
        return (int64_t)fmin((double)fill->integers[1], 0x1p62);
    int64_t largest = -1;
    for (int64_t i = 0; i < fill->element_count; i++)
        largest = MAX(largest, MIN(cycle_item(tensor, i), 1LL << 62));
    return largest;
}

// Integers may be indices or lengths. They belong to an axis that they just fill, if there is one,
// and else may belong to any that has room for them. Offsets cover theirs exactly.
static bool indices_fit(const Origin *origin, const Edit *edit, int index, Sizes sizes) {
    const ReproTensor *tensor = &origin->edit.repro.tensors[index];
    int64_t was = largest_index(tensor, &origin->edit.shapes[index]);
    int64_t is = largest_index(&edit->repro.tensors[index], &edit->shapes[index]);
    bool fills_an_axis = false;
    for (int i = 0; i < sizes.count; i++)
        fills_an_axis |= sizes.items[i].kind == SIZE_OF_AXIS &&
                         (origin->rules[i].written == was || origin->rules[i].written == was + 1);
    for (int i = 0; was >= 0 && i < sizes.count; i++) {
        int64_t room = origin->rules[i].written - was, size = size_get(&sizes.items[i]);
        if (sizes.items[i].kind != SIZE_OF_AXIS || room < 0 || (fills_an_axis && room > 1))
            continue;
        bool may_be_offsets =
            tensor->fill.fill.kind == FILL_CYCLE || tensor->fill.fill.kind == FILL_RAMP;
        if (size < is + (room > 0) || (room == 0 && may_be_offsets && size != is))
            return false;
    }
    return true;
}

static bool is_last_index(const Size *size) {
    return size->kind == SIZE_IN_FILL && size->bias;
}

bool origin_permits(const Origin *origin, Edit *edit, Arena *arena) {
    if (!origin->rules)
        return ties_hold(origin->ties, edit, arena);
    Sizes sizes = edit_sizes(edit, arena);
    if (sizes.count != origin->rule_count ||
        edit->repro.tensor_count != origin->edit.repro.tensor_count)
        return false;
    for (int i = 0; i < sizes.count; i++) {
        const SizeRule *rule = &origin->rules[i];
        const Size *size = &sizes.items[i];
        if (rule->is_fixed && size_get(size) != rule->written)
            return false;
        // Fewer indices than an axis has room for do no harm.
        for (int j = rule->leader; j < i && !is_last_index(size); j++)
            if (origin->rules[j].leader == rule->leader && !is_last_index(&sizes.items[j]) &&
                size_get(&sizes.items[j]) != size_get(size))
                return false;
    }
    for (int i = 0; i < edit->repro.tensor_count; i++)
        if (!indices_fit(origin, edit, i, sizes))
            return false;
    return true;
}
