#include "operator/choice.h"
#include "operator/sum.h"
#include "ops/pool/windows.h"

static void run_forward(Reference *reference, Pool *pool, Part planes,
                        void (*put)(Reference *reference, const Pool *pool, int64_t scalar)) {
    int64_t end = planes.end * pool->windows;
    for (int64_t i = planes.first * pool->windows;
         i < end && !reference_expired(reference, pool->count + 1); i++) {
        pool_visit(pool, i);
        put(reference, pool, i);
    }
}

// A kernel may divide before or after it adds, so only some overflow.
static void put_mean(Reference *reference, const Pool *pool, int64_t scalar) {
    Sum sum = {0};
    for (int64_t i = 0; i < pool->count; i++)
        sum_add(&sum, pool->values[pool->members[i]]);
    Estimate mean = estimate_scale(sum_estimate(reference, &sum, 0), 1 / pool->divisor);
    mean.value = sum.value / pool->divisor;
    mean = estimate_widen(mean, mean_rounding(pool->model) * fabs(mean.value));
    if (pool->divisor == 0 || sum.magnitude > pool->model->sum_largest)
        mean = within(mean.value, UNKNOWN);
    reference_put(reference, 0, scalar, mean);
}

static void average_planes(Reference *reference, Part planes, const void *context) {
    (void)context;
    run_forward(reference, pool_new(reference), planes, put_mean);
}

void average_pool_forward(Reference *reference) {
    pool_split(reference, average_planes);
}

static void put_maximum(Reference *reference, const Pool *pool, int64_t scalar) {
    const Tensor *x = pool->x;
    if (pool->count == 0) {
        reference_put(reference, 0, scalar, within(-INFINITY, UNKNOWN));
    } else if (dtype_is_whole(x->dtype)) {
        int64_t whole;
        dtype_load_integers(x->dtype, x->data, pool->plane * pool->pixels + pool_greatest(pool), 1,
                            &whole);
        reference_emit_integers(reference, (Tile){0, scalar, 1, .integers = &whole}, x->dtype);
    } else {
        reference_emit(reference, (Tile){0, scalar, 1, &pool->values[pool_greatest(pool)]});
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
    return pool->count == 0 ? -1 : index_of(pool, pool_greatest(pool));
}

static bool accepts(const void *context, int64_t scalar, double answer) {
    const Pool *pool = visited(context, scalar);
    for (int64_t i = 0; i < pool->count; i++)
        if ((double)index_of(pool, pool->members[i]) == answer)
            return pool_is_tie(pool, pool->members[i], pool_greatest(pool));
    return pool->count == 0;
}

static void search_planes(Reference *reference, Part planes, const void *context) {
    (void)context;
    Pool **pool = ARENA_NEW(reference->arena, Pool *, 1);
    *pool = pool_new(reference);
    run_forward(reference, *pool, planes, put_maximum);
    Part scalars = {.first = planes.first * (*pool)->windows, .end = planes.end * (*pool)->windows};
    if (reference->problem->out_count > 1 && reference->out[1])
        choice_run_part(reference, scalars,
                        &(ChoiceRule){1, (*pool)->count + 1, choose, accepts, (void *)pool});
}

void max_pool_forward(Reference *reference) {
    pool_split(reference, search_planes);
}
