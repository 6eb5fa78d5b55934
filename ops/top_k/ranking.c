#include "ops/top_k/ranking.h"

#include <stdlib.h>

#include "operator/infer.h"
#include "tensor/bits.h"

Ranking ranking_of(const Problem *problem) {
    const Tensor *x = problem->in[0];
    int axis = axis_from_front(attrs_int(problem->attrs, "axis"), x->shape.rank);
    RowGrid grid = row_grid(&x->shape, axis, axis + 1);
    return (Ranking){x,
                     grid,
                     {grid.outer, attrs_int(problem->attrs, "k"), grid.inner, grid.run},
                     attrs_int(problem->attrs, "largest"),
                     attrs_int(problem->attrs, "sorted")};
}

static const uint64_t top_bit = (uint64_t)1 << 63;

uint64_t real_key(double value) {
    if (isnan(value))
        return UINT64_MAX;
    return value < 0 ? ~double_bits(value) : double_bits(value) | top_bit;
}

uint64_t order_key(const Tensor *x, int64_t scalar) {
    if (!dtype_is_whole(x->dtype))
        return real_key(tensor_get(x, scalar));
    int64_t integer;
    dtype_load_integers(x->dtype, x->data, scalar, 1, &integer);
    return (uint64_t)integer ^ (x->dtype == OPSPEC_U64 ? 0 : top_bit);
}

Candidate candidate_at(const Ranking *ranking, int64_t start, int64_t index) {
    uint64_t key = order_key(ranking->x, start + index * ranking->grid.inner);
    return (Candidate){ranking->is_largest ? ~key : key, index};
}

static int compare_candidates(const void *left, const void *right) {
    const Candidate *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

void sort_candidates(Candidate *candidates, int64_t count) {
    qsort(candidates, (size_t)count, sizeof *candidates, compare_candidates);
}

int64_t rank_row(const Ranking *ranking, int64_t row, Candidate *list) {
    int64_t start = row_start(&ranking->grid, row), k = ranking->chosen.length;
    int64_t count = 0, room = 2 * k + 16;
    uint64_t limit = UINT64_MAX;
    for (int64_t i = 0; i < ranking->grid.length; i++) {
        list[count] = candidate_at(ranking, start, i);
        count += list[count].key <= limit;
        if (count < room && i < ranking->grid.length - 1)
            continue;
        sort_candidates(list, count);
        limit = list[k - 1].key;
        while (list[count - 1].key > limit)
            count--;
        room = 2 * count + 16;
    }
    return count;
}
