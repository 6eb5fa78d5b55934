#include "operator/move.h"
#include "operator/scratch.h"
#include "ops/gather/gather.h"
#include "ops/reduce/fold.h"
#include "ops/scatter_elements/scatter_elements.h"

enum { X, INDICES, UPDATES };
enum { NO_UPDATE = -1 };

// NULL if updates replace.
static const Fold *fold_of(const Problem *problem) {
    const char *name = attrs_text(problem->attrs, "reduction");
    if (strcmp(name, "add") == 0)
        return fold_named("sum");
    return fold_named(strcmp(name, "mul") == 0 ? "prod" : name);
}

// The updates of each element of x, as a list from the last to the first.
typedef struct Chains {
    int64_t *last, *previous;
} Chains;

static void find_targets(const Problem *problem, int64_t *targets) {
    Indexing indexing = indexing_of(problem->attrs, problem->in);
    const Shape *x = &problem->in[X]->shape, *shape = &indexing.indices->shape;
    int64_t count = shape_count(shape), strides[MAX_RANK], index[MAX_RANK] = {0};
    shape_broadcast_strides(x, x, strides);
    for (int64_t i = 0; i < count; i++, shape_next(shape, index)) {
        int64_t target = 0;
        for (int axis = 0; axis < x->rank; axis++)
            target +=
                strides[axis] * (axis == indexing.axis ? indexing_get(&indexing, i) : index[axis]);
        targets[i] = target;
    }
}

static Chains chains_of(const Problem *problem, ScatterTargets *find, Arena *arena) {
    int64_t total = tensor_count(problem->in[X]), count = tensor_count(problem->in[UPDATES]);
    Chains chains = {ARENA_NEW(arena, int64_t, total), ARENA_NEW(arena, int64_t, count)};
    for (int64_t i = 0; i < total; i++)
        chains.last[i] = NO_UPDATE;
    find(problem, chains.previous);
    for (int64_t i = 0; i < count; i++) {
        int64_t target = chains.previous[i];
        chains.previous[i] = chains.last[target];
        chains.last[target] = i;
    }
    return chains;
}

const char *scatter_elements_refuse(const Problem *problem, Arena *arena) {
    const char *why = indexing_refuse(problem, arena);
    if (why || fold_of(problem))
        return why;
    Arena scratch = {0};
    const Shape *shape = &problem->in[INDICES]->shape;
    Chains chains = chains_of(problem, find_targets, &scratch);
    for (int64_t i = 0; i < shape_count(shape) && !why; i++) {
        if (chains.previous[i] == NO_UPDATE)
            continue;
        Shape first = {shape->rank}, second = {shape->rank};
        shape_unflatten(shape, chains.previous[i], first.sizes);
        shape_unflatten(shape, i, second.sizes);
        why =
            arena_format(arena, "indices%s and indices%s name one element, which needs a reduction",
                         shape_text(&first).text, shape_text(&second).text);
    }
    arena_free(&scratch);
    return why;
}

static void list(Move *move, const Reference *reference, Part elements, const void *context) {
    (void)reference;
    const int64_t *last = ((const Chains *)context)->last;
    for (int64_t first = elements.first, end; first < elements.end; first = end) {
        bool is_kept = last[first] == NO_UPDATE;
        for (end = first; end < elements.end && (last[end] == NO_UPDATE) == is_kept;)
            end++;
        Span span = {0, is_kept ? X : UPDATES, first, end - first};
        if (!(is_kept ? move_copy(move, span, first) : move_gather(move, span, last + first)))
            return;
    }
}

static void fold_integers(Reference *reference, const Fold *fold, const Chains *chains,
                          int64_t at) {
    const Tensor *x = reference->in[X];
    int64_t result, update;
    dtype_load_integers(x->dtype, x->data, at, 1, &result);
    for (int64_t i = chains->last[at]; i != NO_UPDATE; i = chains->previous[i]) {
        dtype_load_integers(x->dtype, reference->in[UPDATES]->data, i, 1, &update);
        result = fold->whole(result, update, x->dtype == OPSPEC_U64);
    }
    reference_emit_integers(reference, (Tile){0, at, 1, .integers = &result}, x->dtype);
}

// Going backward, `slopes` gathers the gradients of the updates.
static void fold_reals(Reference *reference, const Fold *fold, const Chains *chains, int64_t at,
                       Estimate *slopes) {
    const Tensor *updates = reference->in[UPDATES];
    double x = tensor_get(reference->in[X], at);
    if (chains->last[at] == NO_UPDATE && !slopes) {
        reference_emit(reference, (Tile){0, at, 1, &x});
        return;
    }
    Group group = {.operand_error = model_operand_error(&reference->model, updates->dtype)};
    for (int pass = 0; pass < FOLD_PASSES && fold->passes[pass]; pass++) {
        fold->passes[pass](&reference->model, &group, x);
        for (int64_t i = chains->last[at]; i != NO_UPDATE; i = chains->previous[i])
            fold->passes[pass](&reference->model, &group, tensor_get(updates, i));
    }
    group.result = fold->result(reference, &group);
    if (!slopes) {
        reference_put(reference, 0, at, group.result);
        return;
    }
    double dy = tensor_get(reference->dy[0], at);
    reference_put(reference, X, at, fold->slope(reference, &group, x, dy));
    for (int64_t i = chains->last[at]; i != NO_UPDATE; i = chains->previous[i])
        slopes[i] = fold->slope(reference, &group, tensor_get(updates, i), dy);
}

typedef struct Folding {
    const Fold *fold;
    const Chains *chains;
    Estimate *slopes;
} Folding;

static void fold_part(Reference *reference, Part elements, const void *context) {
    const Folding *folding = context;
    for (int64_t at = elements.first; at < elements.end && !reference_expired(reference, 1); at++) {
        if (dtype_is_whole(reference->in[X]->dtype))
            fold_integers(reference, folding->fold, folding->chains, at);
        else
            fold_reals(reference, folding->fold, folding->chains, at, folding->slopes);
    }
}

void scatter_run(Reference *reference, ScatterTargets *find) {
    const Fold *fold = fold_of(reference->problem);
    Chains chains = chains_of(reference->problem, find, reference->arena);
    if (!fold) {
        move_run(reference, &(MoveRule){list, &chains});
        return;
    }
    int64_t count = tensor_count(reference->in[UPDATES]);
    Estimate *slopes =
        reference->problem->backward ? ARENA_NEW(reference->arena, Estimate, count + 1) : NULL;
    reference_split(reference, tensor_count(reference->in[X]), 1, fold_part,
                    &(Folding){fold, &chains, slopes});
    for (int64_t i = 0; slopes && i < count; i++)
        reference_put(reference, UPDATES, i, slopes[i]);
}

void scatter_elements_reference(Reference *reference) {
    scatter_run(reference, find_targets);
}

double scatter_elements_scratch(const Problem *problem, int threads) {
    double updates = (double)tensor_count(problem->in[UPDATES]);
    double chains = sizeof(int64_t) * ((double)tensor_count(problem->in[X]) + updates);
    bool is_moved = attrs_text_is(problem->attrs, "reduction", "none");
    if (is_moved)
        return chains + scratch_of_moves(problem, threads);
    return chains + (problem->backward ? sizeof(Estimate) * updates : 0);
}
