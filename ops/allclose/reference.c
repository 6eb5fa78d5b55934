#include "operator/broadcast.h"
#include "ops/allclose/allclose.h"
#include "tensor/fill.h"

typedef struct Closeness {
    double rtol, atol, slack;
    bool equal_nan;
} Closeness;

static Closeness closeness_of(const Attr *attrs) {
    return (Closeness){attrs_real(attrs, "rtol"), attrs_real(attrs, "atol"),
                       attrs_real(attrs, "slack"), attrs_int(attrs, "equal_nan")};
}

static inline double allowance(const Closeness *c, double b) {
    return c->atol + c->rtol * fabs(b) + c->slack;
}

static inline bool is_close(const Closeness *c, double a, double b) {
    if (is_finite(a) && is_finite(b))
        return fabs(a - b) <= allowance(c, b);
    return a == b || (c->equal_nan && isnan(a) && isnan(b));
}

void allclose_forward(Reference *reference) {
    Closeness closeness = closeness_of(reference->attrs);
    Shape shape;
    shape_broadcast(&reference->in[0]->shape, &reference->in[1]->shape, &shape);
    Broadcast left = broadcast_to(reference->in[0], &shape);
    Broadcast right = broadcast_to(reference->in[1], &shape);
    double a[TILE_SIZE], b[TILE_SIZE];
    int64_t total = shape_count(&shape), all = true;
    for (int64_t first = 0; first < total && all; first += TILE_SIZE) {
        int64_t count = MIN(total - first, TILE_SIZE);
        if (reference_expired(reference, count))
            return;
        broadcast_load(&left, first, count, a);
        broadcast_load(&right, first, count, b);
        for (int64_t i = 0; i < count; i++)
            all &= is_close(&closeness, a[i], b[i]);
    }
    reference_emit_integers(reference, (Tile){0, 0, 1, .integers = &all}, OPSPEC_BOOL);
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
            moved[i] = from[i] + (i % 2 ? 0.9 : -0.9) * allowance(closeness, from[i]);
        dtype_store(b->dtype, b->data, first, count, moved);
        dtype_load(b->dtype, b->data, first, count, moved);
        for (int64_t i = 0; i < count; i++)
            moved[i] = is_close(closeness, from[i], moved[i]) ? moved[i] : from[i];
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

// Independent draws are never close. Here all are, but on half of the seeds for one: the last, or
// any.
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
        return;
    }
    Closeness closeness = closeness_of(problem->attrs);
    fill_close(&closeness, a, b);
    uint64_t choice = fill_random_bits(key, 0) % 4;
    int64_t index = choice == 0 ? total - 1 : (int64_t)(fill_random_bits(key, 1) % (uint64_t)total);
    if (choice < 2)
        move_apart(&closeness, tensor_get(a, tensor_count(a) == total ? index : 0), b, index);
}
