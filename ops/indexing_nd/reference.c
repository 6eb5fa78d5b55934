#include <inttypes.h>

#include "operator/indices.h"
#include "operator/move.h"
#include "ops/indexing_nd/indexing_nd.h"
#include "ops/scatter_elements/scatter_elements.h"

Slices slices_of(const Problem *problem) {
    const Shape *x = &problem->in[X]->shape, *indices = &problem->in[INDICES]->shape;
    const Attr *batch_axes = opspec_find(problem->attrs, "batch_dims");
    int first = batch_axes ? (int)batch_axes->ints[0] : 0, last = indices->rank - 1;
    int depth = (int)indices->sizes[last];
    return (Slices){problem->in[INDICES],
                    x->sizes + first,
                    first,
                    depth,
                    shape_product(indices, 0, last),
                    shape_product(indices, first, last),
                    shape_product(x, first, first + depth),
                    shape_product(x, first + depth, x->rank)};
}

// The number, among all slices of x, of the one that a valid row names.
static int64_t slice_named(const Slices *slices, int64_t row) {
    int64_t number = row / slices->rows_a_batch;
    for (int i = 0; i < slices->depth; i++) {
        int64_t index = index_at(slices->indices, row * slices->depth + i);
        number = number * slices->sizes[i] + index + (index < 0 ? slices->sizes[i] : 0);
    }
    return number;
}

static const char *find_repeat(const Slices *slices, Arena *arena) {
    Arena scratch = {0};
    int64_t *named_by = ARENA_NEW(&scratch, int64_t, slices->choices); // a row's number, plus 1
    Tensor rows = *slices->indices;
    rows.shape.rank--;
    const char *why = NULL;
    for (int64_t row = 0; row < slices->rows && !why; row++) {
        int64_t *earlier = &named_by[slice_named(slices, row)];
        if (*earlier)
            why = arena_format(arena, "%s and %s name one slice, which needs a reduction",
                               element_name(&rows, *earlier - 1, arena),
                               element_name(&rows, row, arena));
        *earlier = row + 1;
    }
    arena_free(&scratch);
    return why;
}

const char *indexing_nd_refuse(const Problem *problem, Arena *arena) {
    Slices slices = slices_of(problem);
    for (int64_t i = 0, count = tensor_count(slices.indices); i < count; i++) {
        int64_t index = index_at(slices.indices, i), size = slices.sizes[i % slices.depth];
        if (index < -size || index >= size)
            return index_out_of_range(slices.indices, i, size,
                                      arena_format(arena, "elements of axis %" PRId64,
                                                   slices.first_axis + i % slices.depth),
                                      arena);
    }
    return replaces_slices(problem->attrs) && slices.size > 0 ? find_repeat(&slices, arena) : NULL;
}

static void list(Move *move, const Reference *reference, Part elements, const void *context) {
    (void)context;
    Slices slices = slices_of(reference->problem);
    for (Span span = {.to = elements.first}; span.to < elements.end; span.to += span.count) {
        int64_t source = slice_named(&slices, span.to / slices.size);
        int64_t skipped = span.to % slices.size;
        span.count = MIN(slices.size - skipped, elements.end - span.to);
        if (!move_copy(move, span, source * slices.size + skipped))
            return;
    }
}

void gather_nd_reference(Reference *reference) {
    move_run(reference, &(MoveRule){list});
}

static void find_targets(const Problem *problem, int64_t *targets) {
    Slices slices = slices_of(problem);
    for (int64_t row = 0; slices.size > 0 && row < slices.rows; row++) {
        int64_t first = slice_named(&slices, row) * slices.size;
        for (int64_t i = 0; i < slices.size; i++)
            targets[row * slices.size + i] = first + i;
    }
}

void scatter_nd_reference(Reference *reference) {
    scatter_run(reference, find_targets);
}
