#include "operator/further.h"

#include <math.h>

#include "operator/map_rule.h"
#include "tensor/fill.h"

bool input_takes_nan(const Problem *problem, const Domain *domains, int slot) {
    const Tensor *tensor = problem->in[slot];
    return tensor && domains[slot].is_drawn && tensor->dtype & DTYPES_FLOAT &&
           !dtype_lacks(tensor->dtype, NAN) && tensor_count(tensor) > 0;
}

// The first input of floats, and the other operand of an element-wise operator. NaN in weights
// would leave no ordinary result, and correct kernels differ on whether a slope that is not needed
// counts.
static bool gets_nan(const Problem *problem, const Domain *domains, int slot) {
    const MapRule *map = problem->op->map;
    bool is_operand = map && !(map->flags & MAP_KEEPS_SHAPE);
    for (int earlier = 0; earlier < slot && !is_operand; earlier++)
        if (!operator_has_every_dy(problem->op) || problem->in[earlier]->dtype & DTYPES_FLOAT)
            return false;
    return input_takes_nan(problem, domains, slot);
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
    for (int slot = 0; slot < problem->in_count; slot++)
        if (gets_nan(problem, domains, slot))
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

// The middle of every axis. Rounding down along the last keeps it off the corners of 2 x 2 windows.
static int64_t middle_of(const Shape *shape) {
    int64_t index = 0;
    for (int axis = 0; axis < shape->rank; axis++)
        index = index * shape->sizes[axis] + (shape->sizes[axis] - (axis == shape->rank - 1)) / 2;
    return index;
}

// Whether one run has room for NaN at the start, the middle and the end, with none hiding another.
static bool has_room_for_all(const Problem *problem, const Tensor *x) {
    return count_of_nans(problem, x) >= (problem->op->map ? 3 : 8);
}

// One in each stretch. Kernels have other code at the start and the end, so those get one. Each
// operand's is one further in, since one NaN would hide the loss of the other.
static void add_nans(const Problem *problem, int slot, uint64_t key) {
    Tensor *x = problem->in[slot];
    int64_t count = tensor_count(x), nans = count_of_nans(problem, x), stretch = count / nans;
    int64_t middle = middle_of(&x->shape), inset = slot % stretch;
    bool has_room = has_room_for_all(problem, x);
    for (int64_t i = 0; i < nans; i++) {
        int64_t at =
            i * stretch + (int64_t)(fill_random_bits(key, (uint64_t)i) % (uint64_t)stretch);
        if (i > 0 && i == nans - 1)
            at = count - 1 - inset;
        else if (has_room && i == 0)
            at = inset;
        else if (has_room && i == middle / stretch)
            at = middle + inset;
        tensor_set(x, at, NAN);
    }
}

static void rework_with_nan(const Problem *problem, const Domain *domains, uint64_t key) {
    for (int slot = 0; slot < problem->in_count; slot++)
        if (gets_nan(problem, domains, slot))
            add_nans(problem, slot, fill_key(key, problem->in[slot]->name));
}

static bool suits_lone_nan(const Problem *problem, const Domain *domains) {
    for (int slot = 0; suits_nan(problem, domains) && slot < problem->in_count; slot++)
        if (gets_nan(problem, domains, slot) && !has_room_for_all(problem, problem->in[slot]))
            return true;
    return false;
}

// Three runs take turns at the three places.
static void rework_with_lone_nan(const Problem *problem, const Domain *domains, uint64_t key) {
    (void)key;
    for (int slot = 0; slot < problem->in_count; slot++) {
        if (!gets_nan(problem, domains, slot))
            continue;
        Tensor *x = problem->in[slot];
        const int64_t places[] = {0, middle_of(&x->shape), tensor_count(x) - 1};
        tensor_set(x, places[(problem->further - nan_runs + slot) % 3], NAN);
    }
}

#define NAN_RUN(...)                                                                               \
    { "nan", "NaN in the data", .is_special = true, __VA_ARGS__ }
#define LONE_NAN_RUN                                                                               \
    NAN_RUN(.is_for_plugins = true, .suits = suits_lone_nan, .rework = rework_with_lone_nan)

const FurtherRun nan_runs[] = {
    NAN_RUN(.suits = suits_nan, .rework = rework_with_nan),
    LONE_NAN_RUN,
    LONE_NAN_RUN,
    LONE_NAN_RUN,
    {0},
};

bool is_shared_run(const FurtherRun *run) {
    for (const FurtherRun *each = nan_runs; each->data; each++)
        if (each == run)
            return true;
    return false;
}
