#include "shrink/repro.h"

#include "shrink/spell.h"

static Tensor copy_tensor(const Tensor *from, Arena *arena) {
    Tensor copy = *from;
    copy.name = arena_string(arena, from->name);
    copy.data = from->data ? arena_copy(arena, from->data, tensor_bytes(from)) : NULL;
    if (from->sparse) {
        size_t size = from->data ? (size_t)from->sparse->count * sizeof(int32_t) : 0;
        copy.sparse = arena_copy(arena, from->sparse, sizeof(Sparse));
        copy.sparse->rows = arena_copy(arena, from->sparse->rows, size);
        copy.sparse->columns = arena_copy(arena, from->sparse->columns, size);
    }
    return copy;
}

static ReproFill copy_fill(const Recipe *recipe, const Tensor *tensor, Arena *arena) {
    ReproFill copy = {.is_example = recipe->is_example, .is_positive = recipe->is_positive};
    if (recipe->kind != RECIPE_FILL)
        return copy;
    Fill *fill = &copy.fill;
    *fill = recipe->fill;
    if (fill->kind == FILL_CYCLE)
        fill->elements = arena_copy(
            arena, fill->elements, (size_t)(fill->element_count * dtype_info(tensor->dtype)->size));
    if (fill->kind == FILL_DISTINCT) {
        copy.is_by_row = fill->element_count != tensor_count(tensor);
        copy.is_permutation = !copy.is_by_row && fill->integers[0] == 0 &&
                              fill->integers[1] == tensor_count(tensor) - 1;
    }
    return copy;
}

static Attr copy_attr(const Attr *attr, Arena *arena) {
    const char *name = arena_string(arena, attr->name);
    if (attr->text)
        return attr_of_text(arena, name, attr->text);
    return attr->ints ? attr_of_ints(arena, name, attr->ints, attr->count, attr->is_list)
                      : attr_of_reals(arena, name, attr->reals, attr->count, attr->is_list);
}

static bool is_default(const Operator *op, const Attr *attr, Arena *arena) {
    for (const AttrDecl *decl = op ? op->attrs : NULL; decl && decl->name; decl++) {
        if (!decl->fallback || strcmp(decl->name, attr->name) != 0)
            continue;
        Attr usual = attr_default(arena, decl);
        return usual.text ? strcmp(usual.text, attr->text) == 0 : usual.reals[0] == attr->reals[0];
    }
    return false;
}

// Leaves out those that have the default of `op`, if there is one.
static const Attr *copy_attrs(const Attr *list, const Operator *op, Arena *arena) {
    const Attr *copy = NULL;
    for (; list; list = list->next)
        if (!is_default(op, list, arena))
            copy = attrs_with(arena, copy, copy_attr(list, arena));
    return copy;
}

static const Tensor *copy_expected(const Problem *problem, const Expectation *expect,
                                   Arena *arena) {
    if (!expect->outputs)
        return NULL;
    Tensor *expected = ARENA_NEW(arena, Tensor, problem->out_count);
    Text why = {0};
    for (int i = 0; i < problem->out_count; i++) {
        if (!expect->outputs[i])
            continue;
        expected[i] = (Tensor){"", problem->out[i]->dtype, problem->out[i]->shape};
        if (!recipe_make(expect->outputs[i], 0, &expected[i], arena, &why))
            expected[i].data = NULL;
    }
    text_free(&why);
    return expected;
}

static const char *baseline_name(const Case *test_case) {
    if (test_case->baseline_kind == BASELINE_IMPLEMENTATION)
        return test_case->baseline->name;
    return test_case->baseline_kind == BASELINE_NONE ? "none" : NULL;
}

// A custom one is declared anew by each case, and lasts no longer. A reproducer needs only its
// name, its outputs' and its formula.
static const Operator *keep_operator(const Operator *op, Arena *arena) {
    if (!operator_is_custom(op))
        return op;
    int lines = 0;
    while (op->formula && op->formula[lines].names)
        lines++;
    FormulaLine *formula = lines ? ARENA_NEW(arena, FormulaLine, lines + 1) : NULL;
    for (int i = 0; i < lines; i++)
        formula[i] = (FormulaLine){arena_string(arena, op->formula[i].names),
                                   arena_string(arena, op->formula[i].text)};
    int count = 0;
    while (op->outputs[count].name)
        count++;
    PortDecl *outputs = ARENA_NEW(arena, PortDecl, count + 1);
    for (int i = 0; i < count; i++)
        outputs[i] = (PortDecl){arena_string(arena, op->outputs[i].name)};
    Operator kept = {.name = arena_string(arena, op->name),
                     .inputs = ARENA_NEW(arena, PortDecl, 1),
                     .outputs = outputs,
                     .infer = op->infer,
                     .formula = formula};
    return arena_copy(arena, &kept, sizeof kept);
}

Repro repro_of(const Case *test_case, const Implementation *implementation,
               const Settings *settings, uint64_t seed, Arena *arena) {
    const Problem *problem = &test_case->problem;
    Repro repro = {.op = keep_operator(problem->op, arena),
                   .backward = problem->backward,
                   .is_invalid = test_case->invalid != NULL,
                   .attrs = copy_attrs(problem->attrs, problem->op, arena),
                   .tensors = ARENA_NEW(arena, ReproTensor, test_case->operand_count),
                   .tensor_count = test_case->operand_count,
                   .steps = ARENA_NEW(arena, Step, problem->step_count),
                   .step_count = problem->step_count,
                   .implementation = implementation,
                   .baseline = baseline_name(test_case),
                   .options = copy_attrs(settings->options, NULL, arena),
                   .timeout = settings->timeout,
                   .judging = spell_judging(problem, settings, arena),
                   .expecting = spell_expectation(&settings->expect, arena),
                   .expected = copy_expected(problem, &settings->expect, arena),
                   .seed = seed,
                   .has_inferred_shapes = test_case->has_inferred_shapes};
    for (int i = 0; i < repro.tensor_count; i++) {
        const Operand *operand = &test_case->operands[i];
        repro.tensors[i] =
            (ReproTensor){copy_tensor(&operand->tensor, arena),
                          operand->role,
                          operand->slot,
                          spell_layout(&operand->layout, &operand->tensor.shape, arena),
                          operand->shares,
                          operand->write_add,
                          operand->is_scratch,
                          operand->layout.extent > INT32_MAX,
                          copy_fill(&test_case->recipes[i], &operand->tensor, arena)};
    }
    for (int i = 0; i < repro.step_count; i++) {
        const Step *step = &problem->steps[i];
        repro.steps[i] = (Step){step->op, copy_attrs(step->attrs, step->op, arena)};
    }
    return repro;
}

Repro repro_copy(const Repro *repro, Arena *arena) {
    Repro copy = *repro;
    copy.tensors =
        arena_copy(arena, repro->tensors, (size_t)repro->tensor_count * sizeof(ReproTensor));
    copy.steps = arena_copy(arena, repro->steps, (size_t)repro->step_count * sizeof(Step));
    return copy;
}

bool repro_remove_tensor(Repro *repro, int index) {
    for (int i = 0; i < repro->tensor_count; i++)
        if (repro->tensors[i].shares == index)
            return false;
    repro->tensor_count--;
    for (int i = index; i < repro->tensor_count; i++) {
        repro->tensors[i] = repro->tensors[i + 1];
        repro->tensors[i].shares -= repro->tensors[i].shares > index;
    }
    return true;
}

int64_t repro_size(const Repro *repro) {
    int64_t size = 0;
    for (int i = 0; i < repro->tensor_count; i++)
        if (repro->tensors[i].tensor.data && repro->tensors[i].shares == NOT_SHARED)
            size += tensor_count(&repro->tensors[i].tensor);
    return size;
}
