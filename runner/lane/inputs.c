#include "lane/inputs.h"

#include "tensor/pack.h"

static bool make_operand(Case *test_case, int index, uint64_t seed, const Probe *probe,
                         Arena *arena, Text *why) {
    Operand *operand = &test_case->operands[index];
    Tensor *tensor = &operand->tensor;
    const Recipe *recipe = &test_case->recipes[index];
    if (probe)
        recipe_make_room(recipe, seed, tensor, arena);
    else if (!recipe_make(recipe, seed, tensor, arena, why))
        return false;
    const Operator *op = test_case->problem.op;
    if (probe)
        probe_fill(probe, test_case, operand, fill_key(seed, tensor->name));
    else if (recipe->kind == RECIPE_OPERATOR && operand->role == ROLE_INPUT && op->expose &&
             !test_case->invalid)
        op->expose(&test_case->problem, operand->slot, fill_key(seed, tensor->name));
    recipe_override(recipe, tensor);
    if (!tensor->sparse)
        settle_overlap(tensor, &operand->layout, arena);
    return true;
}

bool inputs_make(Case *test_case, uint64_t seed, const Probe *probe, Arena *arena, Text *why) {
    for (int i = 0; i < test_case->operand_count; i++)
        test_case->operands[i].tensor.data = NULL;
    for (int i = 0; i < test_case->operand_count; i++) {
        Operand *operand = &test_case->operands[i];
        if (!operand_has_data(operand))
            continue;
        if (operand->shares != NOT_SHARED) {
            // A tensor times itself is no product of independent draws.
            Tensor *owner = &test_case->operands[operand->shares].tensor;
            operand->tensor.data = owner->data;
            operand->tensor.is_random = owner->is_random = false;
        } else if (!make_operand(test_case, i, seed, probe, arena, why)) {
            return false;
        }
    }
    return true;
}

const char *case_fault(const Case *test_case, Arena *arena) {
    return test_case->invalid ? test_case->invalid : problem_data_fault(&test_case->problem, arena);
}
