#include "operator/broadcast.h"
#include "operator/reference.h"
#include "ops/allclose/allclose.h"
#include "ops/allclose/closeness.h"
#include "tensor/fill.h"

enum { ALL_CLOSE, LAST_APART, ONE_APART, ONE_NAN, BOTH_NAN, ONE_INFINITE, RUN_COUNT };

const FurtherRun allclose_runs[] = {
    [ALL_CLOSE] = {.data = "all elements close"},
    [LAST_APART] = {.data = "the last elements apart"},
    [ONE_APART] = {.data = "one pair of elements apart"},
    [ONE_NAN] = {.data = "NaN in b", .is_special = true},
    [BOTH_NAN] = {.data = "NaN in both inputs", .is_special = true},
    [ONE_INFINITE] = {.data = "infinity in b", .is_special = true},
    [RUN_COUNT] = {0},
};

// One step in four goes so far from zero that only the allowance of b covers it, not that of a.
static double step_from(const Closeness *c, double a, int64_t index) {
    if (index % 4 == 3 && c->rtol < 1)
        return copysign(0.998 * allowance(c, a) / (1 - c->rtol), a);
    return (index % 2 ? 0.9 : -0.9) * allowance(c, a);
}

// A kernel that computes in f32 must not be asked to tell values at the very edge.
static bool is_clearly_close(const Closeness *c, double a, double b) {
    return is_finite(b) && fabs(a - b) <= 0.9995 * allowance(c, b);
}

// Gives b the values of a, or of its first element if they differ in number, moved by most of the
// tolerance wherever the type can hold such a step.
static void fill_close(const Closeness *closeness, const Tensor *a, Tensor *b) {
    int64_t total = tensor_count(b);
    double from[TILE_SIZE], moved[TILE_SIZE];
    Tensor corner = {.dtype = a->dtype, .data = a->data};
    Broadcast source =
        tensor_count(a) == total ? broadcast_to(a, &a->shape) : broadcast_to(&corner, &b->shape);
    for (int64_t first = 0; first < total; first += TILE_SIZE) {
        int64_t count = MIN(total - first, TILE_SIZE);
        broadcast_load(&source, first, count, from);
        for (int64_t i = 0; i < count; i++)
            moved[i] = from[i] + step_from(closeness, from[i], i);
        dtype_store(b->dtype, b->data, first, count, moved);
        dtype_load(b->dtype, b->data, first, count, moved);
        for (int64_t i = 0; i < count; i++)
            moved[i] = is_clearly_close(closeness, from[i], moved[i]) ? moved[i] : from[i];
        dtype_store(b->dtype, b->data, first, count, moved);
    }
}

// Moves an element of b toward zero and on, in growing steps, until it is just too far from `a`.
static void move_apart(const Closeness *closeness, double a, Tensor *b, int64_t index) {
    double step = greater(allowance(closeness, a), dtype_spacing(b->dtype, a));
    for (int attempt = 0; attempt < 32 && is_close(closeness, a, tensor_get(b, index)); attempt++) {
        tensor_set(b, index, a > 0 ? a - step : a + step);
        step *= 1.125;
    }
}

static bool can_hold(const Tensor *tensor, double special) {
    return !dtype_is_whole(tensor->dtype) && !dtype_lacks(tensor->dtype, special);
}

// Independent draws are never close. Here all are, or all but one. The first run has one of the
// finite kinds, by its seed.
void allclose_expose(const Problem *problem, int slot, uint64_t key) {
    Tensor *a = problem->in[0], *b = problem->in[1];
    int64_t total = tensor_count(b);
    if (tensor_count(a) == 0 || total == 0)
        return;
    problem->in[slot]->is_random = false;
    if (slot == 0) {
        // Under broadcasting an element of b meets many of a, so those must all be alike.
        if (!shape_equal(&a->shape, &b->shape))
            for (int64_t i = 1; i < tensor_count(a); i++)
                tensor_set(a, i, tensor_get(a, 0));
        else if (problem->further == &allclose_runs[BOTH_NAN] && can_hold(a, NAN) &&
                 can_hold(b, NAN))
            tensor_set(a, total - 1, NAN); // which b then copies
        return;
    }
    Closeness closeness = closeness_of(problem->attrs);
    fill_close(&closeness, a, b);
    static const int by_seed[] = {LAST_APART, ONE_APART, ALL_CLOSE, ALL_CLOSE};
    bool is_own_run = problem->further && !is_shared_run(problem->further);
    ptrdiff_t run = is_own_run ? problem->further - allclose_runs
                               : by_seed[fill_random_bits(key, 0) % LENGTH(by_seed)];
    int64_t index = (int64_t)(fill_random_bits(key, 1) % (uint64_t)total);
    if (run == LAST_APART)
        index = total - 1;
    if (run == ONE_NAN && can_hold(b, NAN))
        tensor_set(b, index, NAN);
    else if (run == ONE_INFINITE && can_hold(b, INFINITY))
        tensor_set(b, index, INFINITY);
    else if (run != ALL_CLOSE && run != BOTH_NAN)
        move_apart(&closeness, tensor_get(a, tensor_count(a) == total ? index : 0), b, index);
}
