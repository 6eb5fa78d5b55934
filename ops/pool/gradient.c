#include "operator/review.h"
#include "operator/shares.h"
#include "operator/sum.h"
#include "ops/pool/windows.h"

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

static void spread_planes(Reference *reference, Part planes,
                          void (*spread)(const Pool *pool, double dy, Sum *plane), Review *review) {
    const Tensor *dy = reference->dy[0];
    Pool *pool = pool_new(reference);
    Sum *sums = REFERENCE_SCRATCH(reference, Sum, pool->pixels);
    for (int64_t plane = planes.first; plane < planes.end; plane++) {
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

static void run_backward(Reference *reference, SplitWork *work) {
    if (tensor_count(reference->dy[0]) == 0)
        reference_emit_zeros(reference, 0);
    else
        pool_split(reference, work);
}

static void spread_mean(const Pool *pool, double dy, Sum *plane) {
    double share = dy / pool->divisor;
    Estimate term = within(share, mean_rounding(pool->model) * fabs(share));
    for (int64_t i = 0; i < pool->count; i++)
        sum_add_estimate(&plane[pool->members[i]], term);
}

static void spread_means(Reference *reference, Part planes, const void *context) {
    (void)context;
    spread_planes(reference, planes, spread_mean, NULL);
}

void average_pool_backward(Reference *reference) {
    run_backward(reference, spread_means);
}

// Whether a kernel may send a share of dy here, although `best` is the maximum.
static bool is_rival(const Pool *pool, int64_t place, int64_t best) {
    double top = pool->values[best];
    return place != best &&
           (pool->values[place] == top || isnan(top) ||
            (pool->model->declared.operands > 0 && pool_is_tie(pool, place, best)));
}

static void spread_maximum(const Pool *pool, double dy, Sum *plane) {
    int64_t best = pool_greatest(pool);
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
    int64_t best = pool_greatest(pool);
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
        is_right[i] = is_finite(sums[i].value) && sums[i].below + sums[i].above > 0 &&
                      shares_make_up(&root->shares, owed);
    }
}

typedef struct Reviewed {
    const Reference *reference;
    Part planes;
} Reviewed;

static void examine_ties(const void *context, const Tensor *answers, bool *is_right, Arena *arena) {
    const Reviewed *reviewed = context;
    Reference reference = *reviewed->reference;
    reference.arena = arena;
    Pool *pool = pool_new(&reference);
    Sum *sums = REFERENCE_SCRATCH(&reference, Sum, pool->pixels);
    Tie *ties = REFERENCE_SCRATCH(&reference, Tie, pool->pixels);
    for (int64_t plane = reviewed->planes.first; plane < reviewed->planes.end;
         plane++, is_right += pool->pixels)
        examine_plane(pool, reference.dy[0], answers, plane, sums, ties, is_right);
}

static Review *review_of_planes(Reference *reference, Part planes) {
    const Shape *x = &reference->in[0]->shape;
    int64_t pixels = shape_product(x, FIRST_SPATIAL_AXIS, x->rank);
    Reviewed *reviewed =
        arena_copy(reference->arena, &(Reviewed){reference, planes}, sizeof *reviewed);
    return review_new(reference->arena,
                      (ReviewRule){examine_ties, reviewed, (planes.end - planes.first) * pixels,
                                   planes.first * pixels});
}

static void spread_maxima(Reference *reference, Part planes, const void *context) {
    (void)context;
    const Problem *problem = reference->problem;
    bool is_bare = !problem->step_count && !problem->write_add[0];
    spread_planes(reference, planes, spread_maximum,
                  is_bare ? review_of_planes(reference, planes) : NULL);
}

void max_pool_backward(Reference *reference) {
    run_backward(reference, spread_maxima);
}

double pool_scratch(const Problem *problem, int threads) {
    const Shape *x = &problem->in[0]->shape;
    int64_t planes = MIN(shape_product(x, 0, FIRST_SPATIAL_AXIS), threads);
    double pixels = (double)planes * (double)shape_product(x, FIRST_SPATIAL_AXIS, x->rank);
    if (!problem->backward)
        return (sizeof(double) + sizeof(int64_t)) * pixels;
    // A review of ties opens the pool a second time, and marks every element.
    return (2 * (sizeof(double) + sizeof(int64_t) + sizeof(Sum)) + sizeof(Tie)) * pixels +
           (double)shape_count(x);
}
