#include "ops/reduce/walk.h"

#include "base/parallel.h"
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

// A slab's outermost axis is folded, so the next one is kept.
static int band_axis(const Walk *walk) {
    return walk->rank - 2;
}

// The elements that lie side by side for one index of that axis.
static int64_t band_step(const Walk *walk) {
    int64_t step = 1;
    for (int axis = 0; axis < band_axis(walk); axis++)
        step *= walk->sizes[axis];
    return step;
}

Blocks walk_cut(const Walk *walk, bool keeps_slabs_whole) {
    enum { SHORTEST_RUN = 256 };
    if (keeps_slabs_whole || band_axis(walk) < 0 || walk->slab_size <= PARALLEL_GRAIN) {
        int64_t slabs = MAX(TILE_SIZE / MAX(MAX(walk->groups, walk->slab_size), 1), 1);
        return (Blocks){DIVIDE_UP(walk->slabs, slabs), slabs};
    }
    int64_t step = band_step(walk), width = DIVIDE_UP(SHORTEST_RUN, step);
    int64_t bands = DIVIDE_UP(walk->sizes[band_axis(walk)], width);
    return (Blocks){walk->slabs * bands, .bands = bands, .width = width};
}

Block walk_block(const Walk *walk, const Blocks *blocks, int64_t number) {
    if (blocks->slabs) {
        int64_t first = number * blocks->slabs, count = MIN(blocks->slabs, walk->slabs - first);
        return (Block){first * walk->groups, count * walk->groups, first * walk->slab_size,
                       count * walk->slab_size, .runs = 1};
    }
    int axis = band_axis(walk);
    int64_t slab = number / blocks->bands, index = number % blocks->bands * blocks->width;
    int64_t width = MIN(blocks->width, walk->sizes[axis] - index), step = band_step(walk);
    return (Block){
        .first_group = slab * walk->groups + index * walk->group_strides[axis],
        .groups = width * walk->group_strides[axis],
        .first = slab * walk->slab_size + index * step,
        .length = width * step,
        .runs = walk->sizes[axis + 1],
        .stride = walk->sizes[axis] * step,
    };
}

bool walk_next(const Walk *walk, const Block *block, Leg *leg) {
    if (leg->done == block->runs * block->length)
        return false;
    int64_t skipped = leg->done % block->length;
    leg->first = block->first + leg->done / block->length * block->stride + skipped;
    leg->count = MIN(block->length - skipped, TILE_SIZE);
    leg->done += leg->count;
    for (int64_t i = 0; i < leg->count;) {
        int64_t rest = leg->first + i, group = -block->first_group, position = 0;
        int64_t end = MIN(i + walk->sizes[0] - rest % walk->sizes[0], leg->count);
        for (int axis = 0; axis < walk->rank; axis++) {
            group += rest % walk->sizes[axis] * walk->group_strides[axis];
            position += rest % walk->sizes[axis] * walk->position_strides[axis];
            rest /= walk->sizes[axis];
        }
        for (group += rest * walk->groups; i < end; i++) {
            leg->groups[i] = group;
            leg->positions[i] = position;
            group += walk->group_strides[0];
            position += walk->position_strides[0];
        }
    }
    return true;
}
