#include "ops/reduce/walk.h"

#include "ops/reduce/reduce.h"

Walk walk_of(const Problem *problem) {
    const Shape *x = &problem->in[0]->shape;
    bool is_folded[MAX_RANK];
    reduce_axes(problem->attrs, x->rank, is_folded);
    int first = 0;
    while (first < x->rank && !is_folded[first])
        first++;
    Walk walk = {shape_product(x, 0, first), shape_product(x, first, x->rank), 1, 1};
    for (int axis = x->rank - 1; axis >= first; axis--) {
        int64_t *count = is_folded[axis] ? &walk.group_size : &walk.groups;
        if (walk.rank == 0 || is_folded[axis] != is_folded[axis + 1]) {
            (is_folded[axis] ? walk.position_strides : walk.group_strides)[walk.rank] = *count;
            walk.sizes[walk.rank++] = 1;
        }
        walk.sizes[walk.rank - 1] *= x->sizes[axis];
        *count *= x->sizes[axis];
    }
    if (walk.rank == 0)
        walk.sizes[walk.rank++] = 1;
    return walk;
}

bool walk_next(const Walk *walk, Slabs slabs, Stretch *stretch) {
    int64_t start = slabs.first * walk->slab_size;
    int64_t done = stretch->count ? stretch->first + stretch->count - start : 0;
    stretch->first = start + done;
    stretch->count = MIN(slabs.count * walk->slab_size - done, TILE_SIZE);
    for (int64_t i = 0; i < stretch->count;) {
        int64_t rest = done + i, group = 0, position = 0;
        int64_t end = MIN(i + walk->sizes[0] - rest % walk->sizes[0], stretch->count);
        for (int axis = 0; axis < walk->rank; axis++) {
            group += rest % walk->sizes[axis] * walk->group_strides[axis];
            position += rest % walk->sizes[axis] * walk->position_strides[axis];
            rest /= walk->sizes[axis];
        }
        for (group += rest * walk->groups; i < end; i++) {
            stretch->groups[i] = group;
            stretch->positions[i] = position;
            group += walk->group_strides[0];
            position += walk->position_strides[0];
        }
    }
    return stretch->count > 0;
}
