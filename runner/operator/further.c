#include "operator/further.h"

#include <math.h>

#include "operator/map_rule.h"
#include "tensor/fill.h"

bool input_takes_nan(const Problem *problem, const Domain *domains, int slot) {
    const Tensor *tensor = problem->in[slot];
    return tensor && domains[slot].is_default && tensor->dtype & DTYPES_FLOAT &&
           !dtype_lacks(tensor->dtype, NAN) && tensor_count(tensor) > 0;
}

// The first input, and the other operand of an element-wise operator. NaN in weights would leave no
// ordinary result, and correct kernels differ on whether a slope that is not needed counts.
static int slots_for_nan(const Problem *problem) {
    const MapRule *map = problem->op->map;
    return map && !(map->flags & MAP_KEEPS_SHAPE) ? problem->in_count : 1;
}

static bool has_step_that_may_lose_nan(const Problem *problem) {
    for (int i = 0; i < problem->step_count; i++)
        if (problem->steps[i].op && problem->steps[i].op->may_lose_nan)
            return true;
    return false;
}

// Going backward, or into a type without NaN, correct kernels differ.
static bool suits_nan(const Problem *problem, const Domain *domains) {
    if (problem->backward || !(problem->op->may_lose_nan || has_step_that_may_lose_nan(problem)))
        return false;
    bool gives_choice = problem->op->outputs[0].fixed;
    if (!gives_choice &&
        (!(problem->out[0]->dtype & DTYPES_FLOAT) || dtype_lacks(problem->out[0]->dtype, NAN)))
        return false;
    for (int slot = 0; slot < slots_for_nan(problem); slot++)
        if (input_takes_nan(problem, domains, slot))
            return true;
    return false;
}

// Where elements are compared with each other, a second NaN in a row could make up for a lost one.
static int64_t count_of_nans(const Problem *problem, const Tensor *x) {
    int64_t count = tensor_count(x), results = tensor_count(problem->out[0]);
    if (problem->op->map)
        return DIVIDE_UP(count, 8);
    int64_t row = x->shape.rank ? x->shape.sizes[x->shape.rank - 1] : 1;
    int64_t rows = results < count ? results : count / row;
    return MAX(MIN(rows / 2, count / 8), 1);
}

// One in each stretch. Of several, the last is at the very end, where a kernel has other code.
static void add_nans(Tensor *x, int64_t nans, uint64_t key) {
    int64_t count = tensor_count(x), stretch = count / nans;
    for (int64_t i = 0; i < nans; i++) {
        int64_t offset = (int64_t)(fill_random_bits(key, (uint64_t)i) % (uint64_t)stretch);
        tensor_set(x, i > 0 && i == nans - 1 ? count - 1 : i * stretch + offset, NAN);
    }
}

static void rework_with_nan(const Problem *problem, const Domain *domains, uint64_t key) {
    for (int slot = 0; slot < slots_for_nan(problem); slot++) {
        Tensor *x = problem->in[slot];
        if (input_takes_nan(problem, domains, slot))
            add_nans(x, count_of_nans(problem, x), fill_key(key, x->name));
    }
}

const FurtherRun nan_run = {"nan", "NaN in the data", .is_special = true, .suits = suits_nan,
                            .rework = rework_with_nan};
