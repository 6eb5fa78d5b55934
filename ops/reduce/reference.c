#include "operator/review.h"
#include "operator/shares.h"
#include "ops/reduce/fold.h"
#include "ops/reduce/reduce.h"
#include "ops/reduce/walk.h"

typedef struct Reduction {
    Reference *reference;
    const Fold *fold;
    Walk walk;
    Dtype integer_type; // 0 if the arithmetic is real
    Review *review;     // of the gradients at ties
    Slabs slabs;        // those at hand
    Group *groups;      // theirs
} Reduction;

static int64_t group_count(const Reduction *reduction) {
    return reduction->slabs.count * reduction->walk.groups;
}

static int64_t first_group(const Reduction *reduction) {
    return reduction->slabs.first * reduction->walk.groups;
}

static bool next(const Reduction *reduction, Stretch *stretch) {
    return !reference_expired(reduction->reference, stretch->count) &&
           walk_next(&reduction->walk, reduction->slabs, stretch);
}

static void reduce_integers(const Reduction *reduction) {
    const Tensor *x = reduction->reference->in[0];
    int64_t start = fold_start(reduction->fold, x->dtype), values[TILE_SIZE];
    for (int64_t i = 0; i < group_count(reduction); i++)
        reduction->groups[i].integer = start;
    for (Stretch stretch = {0}; next(reduction, &stretch);) {
        dtype_load_integers(x->dtype, x->data, stretch.first, stretch.count, values);
        for (int64_t i = 0; i < stretch.count; i++) {
            int64_t *so_far = &reduction->groups[stretch.groups[i]].integer;
            *so_far = reduction->fold->whole(*so_far, values[i], x->dtype == OPSPEC_U64);
        }
    }
    for (int64_t i = 0; i < group_count(reduction); i++) {
        Tile one = {0, first_group(reduction) + i, 1, .integers = &reduction->groups[i].integer};
        reference_emit_integers(reduction->reference, one, reduction->integer_type);
    }
}

static void fold_reals(const Reduction *reduction) {
    Reference *reference = reduction->reference;
    const Tensor *x = reference->in[0];
    const Fold *fold = reduction->fold;
    Group empty = {.operand_error = model_operand_error(&reference->model, x->dtype)};
    for (int64_t i = 0; i < group_count(reduction); i++)
        reduction->groups[i] = empty;
    for (int pass = 0; pass < FOLD_PASSES && fold->passes[pass]; pass++) {
        for (Stretch stretch = {0}; next(reduction, &stretch);) {
            double values[TILE_SIZE];
            dtype_load(x->dtype, x->data, stretch.first, stretch.count, values);
            for (int64_t i = 0; i < stretch.count; i++)
                fold->passes[pass](&reference->model, &reduction->groups[stretch.groups[i]],
                                   values[i]);
        }
    }
    for (int64_t i = 0; i < group_count(reduction); i++)
        reduction->groups[i].result = fold->result(reference, &reduction->groups[i]);
}

// ONNX truncates a real result in the integer types that it has; others round it.
static Estimate allow_truncation(Estimate y) {
    if (estimate_is_unknown(y) || !is_finite(y.value))
        return y;
    double low = y.value - y.below, high = y.value + y.above;
    return between(y.value, lesser(low, trunc(low)), greater(high, trunc(high)));
}

static void emit_results(const Reduction *reduction) {
    Reference *reference = reduction->reference;
    Dtype dtype = reference->out[0]->dtype;
    bool may_truncate = dtype == reference->in[0]->dtype && dtype_is_whole(dtype) &&
                        dtype_info(dtype)->size >= 4 && !reference->problem->step_count;
    for (int64_t i = 0; i < group_count(reduction); i++) {
        Estimate y = reduction->groups[i].result;
        int64_t scalar = first_group(reduction) + i;
        if (!reduction->fold->selects && !is_finite(y.value) && dtype_is_whole(dtype) &&
            !reduction->walk.group_size)
            y = within(y.value, UNKNOWN); // ONNX leaves it undefined where the type has no infinity
        if (reduction->fold->selects)
            reference_emit(reference, (Tile){0, scalar, 1, &y.value});
        else
            reference_put(reference, 0, scalar, may_truncate ? allow_truncation(y) : y);
    }
}

static void emit_gradients(const Reduction *reduction) {
    Reference *reference = reduction->reference;
    const Tensor *x = reference->in[0];
    for (Stretch stretch = {0}; next(reduction, &stretch);) {
        double values[TILE_SIZE], below[TILE_SIZE], above[TILE_SIZE];
        dtype_load(x->dtype, x->data, stretch.first, stretch.count, values);
        for (int64_t i = 0; i < stretch.count; i++) {
            double dy = tensor_get(reference->dy[0], first_group(reduction) + stretch.groups[i]);
            Estimate dx = reduction->fold->slope(reference, &reduction->groups[stretch.groups[i]],
                                                 values[i], dy);
            if (reduction->review && !estimate_is_unknown(dx))
                dx = exactly(dx.value);
            values[i] = dx.value;
            below[i] = dx.below;
            above[i] = dx.above;
        }
        reference_emit(reference, (Tile){0, stretch.first, stretch.count, values, below, above,
                                         .review = reduction->review});
    }
}

// How an implementation shared one dy among the values that tie for an extreme.
typedef struct Sharing {
    Group extreme;
    Shares shares;
} Sharing;

// Any shares are a subgradient if they have the sign of dy and add up to it.
static void examine_shares(const void *context, const Tensor *answers, bool *is_right,
                           Arena *arena) {
    const Reduction *reduction = context;
    const Reference *reference = reduction->reference;
    const Model *model = &reference->model;
    const Walk *walk = &reduction->walk;
    Sharing *sharings = ARENA_NEW(arena, Sharing, walk->slabs * walk->groups);
    for (int pass = 0; pass < 3; pass++) {
        for (Stretch stretch = {0}; walk_next(walk, (Slabs){0, walk->slabs}, &stretch);) {
            for (int64_t i = 0, at = stretch.first; i < stretch.count; i++, at++) {
                Sharing *sharing = &sharings[stretch.groups[i]];
                double x = tensor_get(reference->in[0], at);
                if (pass == 0)
                    reduction->fold->passes[0](model, &sharing->extreme, x);
                if (pass == 0 || x != sharing->extreme.peak || sharing->extreme.ties == 1)
                    continue;
                double dy = tensor_get(reference->dy[0], stretch.groups[i]);
                if (pass == 1)
                    shares_add(&sharing->shares, model, answers, at, dy);
                else
                    is_right[at] = shares_make_up(&sharing->shares, dy);
            }
        }
    }
}

void reduce_reference(Reference *reference) {
    const Problem *problem = reference->problem;
    Reduction *reduction = ARENA_NEW(reference->arena, Reduction, 1);
    *reduction =
        (Reduction){reference, fold_named(problem->op->name + strlen("reduce_")), walk_of(problem)};
    const Walk *walk = &reduction->walk;
    if (reduction->fold->whole)
        reduction->integer_type = reference_integer_type(reference);
    if (problem->backward && reduction->fold->selects && !problem->write_add[0])
        reduction->review =
            review_new(reference->arena,
                       (ReviewRule){examine_shares, reduction, tensor_count(problem->in[0])});

    int64_t most = MIN(MAX(TILE_SIZE / MAX(walk->groups, walk->slab_size), 1), walk->slabs);
    reduction->groups = REFERENCE_SCRATCH(reference, Group, most * walk->groups);
    for (int64_t first = 0; first < walk->slabs && !reference_expired(reference, walk->groups);
         first += most) {
        reduction->slabs = (Slabs){first, MIN(most, walk->slabs - first)};
        if (reduction->integer_type) {
            reduce_integers(reduction);
            continue;
        }
        fold_reals(reduction);
        (problem->backward ? emit_gradients : emit_results)(reduction);
    }
}

double reduce_scratch(const Problem *problem, int threads) {
    (void)threads;
    double marks = problem->backward ? (double)tensor_count(problem->in[0]) : 0;
    return sizeof(Group) * (double)walk_of(problem).groups + marks;
}
