#include "operator/choice.h"
#include "operator/review.h"
#include "operator/rework.h"
#include "operator/shares.h"
#include "operator/sum.h"
#include "ops/pool/pool.h"
#include "tensor/fill.h"

// Of a mean: the divisor's reciprocal, and the product with it.
enum { MEAN_ROUNDINGS = 2 };

// The taps of one window along one axis that lie on the input.
typedef struct Reach {
    int64_t first, count;
    int64_t padded; // those on the padding counted too
} Reach;

// One plane of x at a time, and one window of it.
typedef struct Pool {
    const Tensor *x;
    const Model *model;
    Window window;
    Reach *reaches[WINDOW_AXES];
    int64_t planes, pixels, windows;
    bool counts_padding, is_column_major;

    int64_t plane; // the one in `values`
    double *values;

    int64_t *members, count; // the window's elements, as places in the plane
    double divisor;
} Pool;

// The number of a window's taps that lie before `place`.
static int64_t taps_before(const WindowAxis *axis, int64_t start, int64_t place) {
    return MIN(MAX(place - start + axis->dilation - 1, 0) / axis->dilation, axis->size);
}

static Reach *reaches_along(Reference *reference, const WindowAxis *axis) {
    Reach *reaches = REFERENCE_SCRATCH(reference, Reach, axis->out);
    for (int64_t i = 0; i < axis->out; i++) {
        int64_t start = i * axis->stride - axis->before, skipped = taps_before(axis, start, 0);
        reaches[i] =
            (Reach){start + skipped * axis->dilation, taps_before(axis, start, axis->in) - skipped,
                    taps_before(axis, start, axis->in + axis->after)};
    }
    return reaches;
}

static bool is_set(const Attr *attrs, const char *flag) {
    return opspec_find(attrs, flag) && attrs_int(attrs, flag);
}

static Pool *pool_new(Reference *reference) {
    Pool *pool = ARENA_NEW(reference->arena, Pool, 1);
    const Shape *x = &reference->in[0]->shape;
    *pool = (Pool){reference->in[0],
                   &reference->model,
                   window_unit(),
                   .planes = shape_product(x, 0, FIRST_SPATIAL_AXIS),
                   .pixels = shape_product(x, FIRST_SPATIAL_AXIS, x->rank),
                   .counts_padding = is_set(reference->attrs, "count_include_pad"),
                   .is_column_major = is_set(reference->attrs, "storage_order"),
                   .plane = -1};
    WindowAxis *last = window_axis(&pool->window, 0);
    if (opspec_find(reference->attrs, "kernel_shape"))
        pool_read(&(Inference){reference->attrs, reference->in, 1}, &pool->window);
    else
        last->in = last->size = pool->pixels;
    pool->windows = window_outputs(&pool->window);
    for (int i = 0; i < WINDOW_AXES; i++)
        pool->reaches[i] = reaches_along(reference, &pool->window.axes[i]);
    pool->values = REFERENCE_SCRATCH(reference, double, pool->pixels + 1);
    pool->members = REFERENCE_SCRATCH(reference, int64_t, pool->pixels + 1);
    return pool;
}

// Moves to the window of one element of y.
static void pool_visit(Pool *pool, int64_t scalar) {
    const WindowAxis *axes = pool->window.axes;
    Reach at[WINDOW_AXES];
    for (int i = WINDOW_AXES - 1; i >= 0; i--) {
        at[i] = pool->reaches[i][scalar % axes[i].out];
        scalar /= axes[i].out;
    }
    if (pool->plane != scalar)
        dtype_load(pool->x->dtype, pool->x->data, scalar * pool->pixels, pool->pixels,
                   pool->values);
    pool->plane = scalar;

    int64_t count = 0;
    for (int64_t z = 0; z < at[0].count && pool->pixels > 0; z++) {
        for (int64_t y = 0; y < at[1].count; y++) {
            int64_t row = (at[0].first + z * axes[0].dilation) * axes[1].in + at[1].first +
                          y * axes[1].dilation;
            for (int64_t x = 0; x < at[2].count; x++)
                pool->members[count++] = row * axes[2].in + at[2].first + x * axes[2].dilation;
        }
    }
    pool->count = count;
    pool->divisor = pool->counts_padding
                        ? (double)at[0].padded * (double)at[1].padded * (double)at[2].padded
                        : (double)count;
}

static void run_forward(Reference *reference, Pool *pool,
                        void (*put)(Reference *reference, const Pool *pool, int64_t scalar)) {
    int64_t total = pool->planes * pool->windows;
    for (int64_t i = 0; i < total && !reference_expired(reference, pool->count + 1); i++) {
        pool_visit(pool, i);
        put(reference, pool, i);
    }
}

// Hands over one plane. With a review, that alone admits other shares of a tie than the usual ones.
static void put_gradients(Reference *reference, int64_t first, int64_t count, const Sum *sums,
                          Review *review) {
    for (int64_t i = 0; i < count; i++) {
        Sum sum = sums[i];
        if (review && sum.below >= 0)
            sum.below = sum.above = 0;
        Estimate dx = sum_estimate(reference, &sum, 0);
        reference_emit(reference,
                       (Tile){0, first + i, 1, &dx.value, &dx.below, &dx.above, .review = review});
    }
}

static void run_backward(Reference *reference,
                         void (*spread)(const Pool *pool, double dy, Sum *plane), Review *review) {
    const Tensor *dy = reference->dy[0];
    if (tensor_count(dy) == 0) {
        reference_emit_zeros(reference, 0);
        return;
    }
    Pool *pool = pool_new(reference);
    Sum *sums = REFERENCE_SCRATCH(reference, Sum, pool->pixels);
    for (int64_t plane = 0; plane < pool->planes; plane++) {
        memset(sums, 0, (size_t)pool->pixels * sizeof *sums);
        for (int64_t i = plane * pool->windows; i < (plane + 1) * pool->windows; i++) {
            if (reference_expired(reference, pool->count + 1))
                return;
            pool_visit(pool, i);
            if (pool->count > 0)
                spread(pool, tensor_get(dy, i), sums);
        }
        put_gradients(reference, plane * pool->pixels, pool->pixels, sums, review);
    }
}

// A kernel may divide before or after it adds, so only some overflow.
static void put_mean(Reference *reference, const Pool *pool, int64_t scalar) {
    Sum sum = {0};
    for (int64_t i = 0; i < pool->count; i++)
        sum_add(&sum, pool->values[pool->members[i]]);
    Estimate mean = estimate_scale(sum_estimate(reference, &sum, 0), 1 / pool->divisor);
    mean.value = sum.value / pool->divisor;
    mean = estimate_widen(mean, MEAN_ROUNDINGS * pool->model->unit * fabs(mean.value));
    if (pool->divisor == 0 || sum.magnitude > pool->model->sum_largest)
        mean = within(mean.value, UNKNOWN);
    reference_put(reference, 0, scalar, mean);
}

static void spread_mean(const Pool *pool, double dy, Sum *plane) {
    double share = dy / pool->divisor;
    Estimate term = within(share, MEAN_ROUNDINGS * pool->model->unit * fabs(share));
    for (int64_t i = 0; i < pool->count; i++)
        sum_add_estimate(&plane[pool->members[i]], term);
}

void average_pool_forward(Reference *reference) {
    run_forward(reference, pool_new(reference), put_mean);
}

void average_pool_backward(Reference *reference) {
    run_backward(reference, spread_mean, NULL);
}

// The place of the window's first maximum. It must have an element.
static int64_t greatest(const Pool *pool) {
    bool is_rounded = pool->x->dtype & (OPSPEC_I64 | OPSPEC_U64); // in `values`
    int64_t best = pool->members[0], first = pool->plane * pool->pixels;
    for (int64_t i = 1; i < pool->count && !isnan(pool->values[best]); i++) {
        int64_t place = pool->members[i];
        bool wins = is_rounded ? choice_compare(pool->x, first + place, first + best) > 0
                               : !(pool->values[place] <= pool->values[best]);
        best = wins ? place : best;
    }
    return best;
}

static bool is_tie(const Pool *pool, int64_t a, int64_t b) {
    int64_t first = pool->plane * pool->pixels;
    return choice_is_tie(pool->model, pool->x, first + a, first + b);
}

static void put_maximum(Reference *reference, const Pool *pool, int64_t scalar) {
    const Tensor *x = pool->x;
    if (pool->count == 0) {
        reference_put(reference, 0, scalar, within(-INFINITY, UNKNOWN));
    } else if (dtype_is_whole(x->dtype)) {
        int64_t whole;
        dtype_load_integers(x->dtype, x->data, pool->plane * pool->pixels + greatest(pool), 1,
                            &whole);
        reference_emit_integers(reference, (Tile){0, scalar, 1, .integers = &whole}, x->dtype);
    } else {
        reference_emit(reference, (Tile){0, scalar, 1, &pool->values[greatest(pool)]});
    }
}

static int64_t index_of(const Pool *pool, int64_t place) {
    const WindowAxis *axes = pool->window.axes;
    if (pool->is_column_major) {
        int64_t row = place / axes[2].in;
        place =
            (place % axes[2].in * axes[1].in + row % axes[1].in) * axes[0].in + row / axes[1].in;
    }
    return pool->plane * pool->pixels + place;
}

// The driver's context is constant, and a pool is not: so it is a pointer to one.
static Pool *visited(const void *context, int64_t scalar) {
    Pool *pool = *(Pool *const *)context;
    pool_visit(pool, scalar);
    return pool;
}

static int64_t choose(const void *context, int64_t scalar) {
    const Pool *pool = visited(context, scalar);
    return pool->count == 0 ? -1 : index_of(pool, greatest(pool));
}

static bool accepts(const void *context, int64_t scalar, double answer) {
    const Pool *pool = visited(context, scalar);
    for (int64_t i = 0; i < pool->count; i++)
        if ((double)index_of(pool, pool->members[i]) == answer)
            return is_tie(pool, pool->members[i], greatest(pool));
    return pool->count == 0;
}

void max_pool_forward(Reference *reference) {
    Pool **pool = ARENA_NEW(reference->arena, Pool *, 1);
    *pool = pool_new(reference);
    run_forward(reference, *pool, put_maximum);
    if (reference->problem->out_count > 1 && reference->out[1])
        choice_run(reference, &(ChoiceRule){1, (*pool)->count + 1, choose, accepts, (void *)pool});
}

// Whether a kernel may send a share of dy here, although `best` is the maximum.
static bool is_rival(const Pool *pool, int64_t place, int64_t best) {
    double top = pool->values[best];
    return place != best && (pool->values[place] == top || isnan(top) ||
                             (pool->model->declared.operands > 0 && is_tie(pool, place, best)));
}

static void spread_maximum(const Pool *pool, double dy, Sum *plane) {
    int64_t best = greatest(pool);
    bool is_shared = false;
    for (int64_t i = 0; i < pool->count; i++) {
        Sum *sum = &plane[pool->members[i]];
        if (is_rival(pool, pool->members[i], best)) {
            is_shared = true;
            sum_add_doubtful(sum, 0, dy);
        } else if (!is_finite(dy) && pool->members[i] != best) {
            sum_set_unknown(sum); // a kernel may multiply it by a mask
        }
    }
    if (is_shared)
        sum_add_doubtful(&plane[best], dy, dy);
    else
        sum_add(&plane[best], dy);
}

// The elements that ties join, through any chain of windows, form a tree of these.
typedef struct Tie {
    int64_t parent;
    // The rest count at the root.
    Shares shares;
    double owed;   // the dy of its windows
    bool is_loose; // a maximum or a dy is not finite, so kernels differ on what is owed
} Tie;

static Tie *root_of(Tie *ties, int64_t place) {
    while (ties[place].parent != place)
        place = ties[place].parent = ties[ties[place].parent].parent;
    return &ties[place];
}

static void join_rivals(const Pool *pool, Tie *ties) {
    int64_t best = greatest(pool);
    ties[best].is_loose |= !is_finite(pool->values[best]);
    for (int64_t i = 0; i < pool->count; i++)
        if (is_rival(pool, pool->members[i], best))
            root_of(ties, pool->members[i])->parent = root_of(ties, best)->parent;
}

static void add_share(const Model *model, const Sum *sum, Dtype dtype, double dx, Tie *root) {
    double rounding = sum_rounding(model, sum, 0) + share_rounding(model, dtype, dx) +
                      2 * model->narrow * (sum->below + sum->above);
    root->owed += sum->value;
    root->shares.total += dx;
    root->shares.rounding += rounding;
    root->shares.has_stray |= !(dx >= sum->value - sum->below - rounding &&
                                dx <= sum->value + sum->above + rounding && is_finite(dx));
}

static void examine_plane(Pool *pool, const Tensor *dy, const Tensor *dx, int64_t plane, Sum *sums,
                          Tie *ties, bool *is_right) {
    int64_t first = plane * pool->pixels;
    for (int64_t i = 0; i < pool->pixels; i++) {
        sums[i] = (Sum){0};
        ties[i] = (Tie){i};
    }
    for (int64_t i = plane * pool->windows; i < (plane + 1) * pool->windows; i++) {
        pool_visit(pool, i);
        if (pool->count == 0)
            continue;
        spread_maximum(pool, tensor_get(dy, i), sums);
        join_rivals(pool, ties);
    }
    for (int64_t i = 0; i < pool->pixels; i++) {
        Tie *root = root_of(ties, i);
        bool is_known = sums[i].below >= 0 && is_finite(sums[i].value);
        root->is_loose |= ties[i].is_loose || !is_known;
        if (is_known)
            add_share(pool->model, &sums[i], dx->dtype, tensor_get(dx, first + i), root);
    }
    for (int64_t i = 0; i < pool->pixels; i++) {
        const Tie *root = root_of(ties, i);
        double owed = root->is_loose ? root->shares.total : root->owed;
        is_right[first + i] = is_finite(sums[i].value) && sums[i].below + sums[i].above > 0 &&
                              shares_make_up(&root->shares, owed);
    }
}

static void examine_ties(const void *context, const Tensor *answers, bool *is_right, Arena *arena) {
    Reference reference = *(const Reference *)context;
    reference.arena = arena;
    Pool *pool = pool_new(&reference);
    Sum *sums = REFERENCE_SCRATCH(&reference, Sum, pool->pixels);
    Tie *ties = REFERENCE_SCRATCH(&reference, Tie, pool->pixels);
    for (int64_t plane = 0; plane < pool->planes; plane++)
        examine_plane(pool, reference.dy[0], answers, plane, sums, ties, is_right);
}

void max_pool_backward(Reference *reference) {
    const Problem *problem = reference->problem;
    bool is_bare = !problem->step_count && !problem->write_add[0];
    ReviewRule rule = {examine_ties, reference, tensor_count(reference->in[0])};
    run_backward(reference, spread_maximum, is_bare ? review_new(reference->arena, rule) : NULL);
}

// Normal data seldom fill a window with negative values, which alone show a maximum that starts
// from 0 or reads the padding. So alternate halves of the planes are made negative, and some
// hugely so. Going backward, the middle of each plane has whole numbers, which tie.
void max_pool_expose(const Problem *problem, int slot, uint64_t key) {
    Tensor *x = problem->in[slot];
    int64_t pixels = shape_product(&x->shape, FIRST_SPATIAL_AXIS, x->shape.rank);
    int64_t turn = (int64_t)(fill_random_bits(key, 0) % 2), total = tensor_count(x);
    if (x->dtype & DTYPES_UNSIGNED)
        return;
    double remote = remote_magnitude(problem, x);
    for (int64_t first = 0; first < total; first += pixels, turn = !turn) {
        bool is_remote = remote > 0 && first / pixels % 3 == 1;
        for (int64_t i = first + turn * pixels / 2; i < first + (turn + 1) * pixels / 2; i++) {
            double value = tensor_get(x, i);
            tensor_set(x, i, is_remote ? made_remote(value, -remote) : -fabs(value));
        }
    }
    for (int64_t first = 0; problem->backward && first < total; first += pixels)
        for (int64_t i = first + pixels / 4; i < first + pixels * 3 / 4; i++)
            tensor_set(x, i, floor(tensor_get(x, i)));
}
