#include <stdlib.h>

#include "operator/choice.h"
#include "operator/infer.h"
#include "operator/review.h"
#include "operator/rows.h"
#include "ops/top_k/top_k.h"
#include "tensor/bits.h"
#include "tensor/fill.h"

// An element of a row, with a key that is less the better the element is.
typedef struct Candidate {
    uint64_t key;
    int64_t index;
} Candidate;

typedef struct Ranking {
    const Tensor *x;
    RowGrid grid, chosen; // the rows of x and of y
    bool is_largest, is_sorted;
    const Model *model;
    bool y_is_plain; // nothing was done to the values after they were chosen
    int64_t *best;   // the usual `indices`
} Ranking;

static Ranking ranking_of(const Problem *problem) {
    const Tensor *x = problem->in[0];
    int axis = axis_from_front(attrs_int(problem->attrs, "axis"), x->shape.rank);
    RowGrid grid = row_grid(&x->shape, axis, axis + 1);
    return (Ranking){x,
                     grid,
                     {grid.outer, attrs_int(problem->attrs, "k"), grid.inner, grid.run},
                     attrs_int(problem->attrs, "largest"),
                     attrs_int(problem->attrs, "sorted")};
}

static int64_t place(const RowGrid *grid, int64_t row, int64_t index) {
    return row_start(grid, row) + index * grid->inner;
}

// Orders any real type exactly, with NaN as the greatest and the two zeros equal.
static uint64_t order_key(const Tensor *x, int64_t scalar) {
    const uint64_t sign = (uint64_t)1 << 63;
    if (dtype_is_whole(x->dtype)) {
        int64_t integer;
        dtype_load_integers(x->dtype, x->data, scalar, 1, &integer);
        return (uint64_t)integer ^ (x->dtype == OPSPEC_U64 ? 0 : sign);
    }
    double value = tensor_get(x, scalar);
    if (isnan(value))
        return UINT64_MAX;
    return value < 0 ? ~double_bits(value) : double_bits(value) | sign;
}

static Candidate candidate(const Ranking *ranking, int64_t start, int64_t index) {
    uint64_t key = order_key(ranking->x, start + index * ranking->grid.inner);
    return (Candidate){ranking->is_largest ? ~key : key, index};
}

static int compare_candidates(const void *left, const void *right) {
    const Candidate *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static void sort(Candidate *candidates, int64_t count) {
    qsort(candidates, (size_t)count, sizeof *candidates, compare_candidates);
}

// Sorts the best k of a row, and all that tie with the last of them, to the front of `list`, which
// has room for the row. Gives their number. Most of a long row is never sorted.
static int64_t rank_row(const Ranking *ranking, int64_t row, Candidate *list) {
    int64_t start = row_start(&ranking->grid, row), k = ranking->chosen.length;
    int64_t count = 0, room = 2 * k + 16;
    uint64_t limit = UINT64_MAX;
    for (int64_t i = 0; i < ranking->grid.length; i++) {
        list[count] = candidate(ranking, start, i);
        count += list[count].key <= limit;
        if (count < room && i < ranking->grid.length - 1)
            continue;
        sort(list, count);
        limit = list[k - 1].key;
        while (list[count - 1].key > limit)
            count--;
        room = 2 * count + 16;
    }
    return count;
}

// Whether `y` holds at `at` what x holds at `from`, as nearly as its type can.
static bool holds(const Tensor *y, int64_t at, const Tensor *x, int64_t from) {
    if (y->dtype == x->dtype)
        return order_key(y, at) == order_key(x, from);
    double value = tensor_get(y, at), wanted = dtype_round(y->dtype, tensor_get(x, from));
    return value == wanted || (isnan(value) && isnan(wanted));
}

// One row of an implementation's answers.
typedef struct Answers {
    const Tensor *y, *indices; // either may be NULL
    Candidate *picks;          // with the position in y for an index
    int64_t *named;            // the index at each position, or -1 if it is no index
    int64_t *uses;             // of each index of the row
} Answers;

// A spec may give values alone, which then stand for the first unused elements that have them.
static int64_t named_index(const Ranking *ranking, const Answers *answers, int64_t row,
                           int64_t at) {
    if (answers->indices) {
        double index = tensor_get(answers->indices, at);
        return index >= 0 && index < (double)ranking->grid.length ? (int64_t)index : -1;
    }
    for (int64_t i = 0; answers->y && i < ranking->chosen.length; i++) {
        int64_t index = ranking->best[place(&ranking->chosen, row, i)];
        if (!answers->uses[index] &&
            holds(answers->y, at, ranking->x, place(&ranking->grid, row, index)))
            return index;
    }
    return -1;
}

// An answer is right if its index is its own, its value is the one there, and that value ties
// with the usual one of its rank.
static void examine_row(const Ranking *ranking, const Answers *answers, int64_t row,
                        bool *is_right) {
    const RowGrid *grid = &ranking->grid, *chosen = &ranking->chosen;
    for (int64_t i = 0; i < chosen->length; i++) {
        int64_t index = answers->named[i] =
            named_index(ranking, answers, row, place(chosen, row, i));
        answers->picks[i] = (Candidate){
            index < 0 ? UINT64_MAX : candidate(ranking, row_start(grid, row), index).key, i};
        if (index >= 0)
            answers->uses[index]++;
    }
    if (!ranking->is_sorted)
        sort(answers->picks, chosen->length);
    bool is_sound = true;
    for (int64_t rank = 0; rank < chosen->length; rank++) {
        int64_t position = answers->picks[rank].index, index = answers->named[position];
        int64_t at = place(chosen, row, position), from = place(grid, row, index);
        int64_t usual = place(grid, row, ranking->best[place(chosen, row, rank)]);
        is_right[at] = index >= 0 && answers->uses[index] == 1 &&
                       (!answers->y || holds(answers->y, at, ranking->x, from)) &&
                       choice_is_tie(ranking->model, ranking->x, from, usual);
        is_sound &= is_right[at];
    }
    // Out of order, one bad pick shifts the ranks, and the blame could fall on a usual answer.
    for (int64_t i = 0; i < chosen->length; i++) {
        is_right[place(chosen, row, i)] &= is_sound || ranking->is_sorted;
        if (answers->named[i] >= 0)
            answers->uses[answers->named[i]] = 0;
    }
}

static void examine(const void *context, const Tensor *outputs, bool *is_right, Arena *arena) {
    const Ranking *ranking = context;
    Answers answers = {outputs[0].data && ranking->y_is_plain ? &outputs[0] : NULL,
                       outputs[1].data ? &outputs[1] : NULL,
                       ARENA_NEW(arena, Candidate, ranking->chosen.length),
                       ARENA_NEW(arena, int64_t, ranking->chosen.length),
                       ARENA_NEW(arena, int64_t, ranking->grid.length)};
    for (int64_t row = 0; row < ranking->grid.outer * ranking->grid.inner; row++)
        examine_row(ranking, &answers, row, is_right);
}

static void emit_values(Reference *reference, const Ranking *ranking, Review *review) {
    const Tensor *x = ranking->x;
    const RowGrid *chosen = &ranking->chosen;
    for (int64_t at = 0, total = tensor_count(reference->out[0]); at < total; at++) {
        int64_t row = at / (chosen->length * chosen->inner) * chosen->inner + at % chosen->inner;
        int64_t from = place(&ranking->grid, row, ranking->best[at]), integer;
        double value = tensor_get(x, from);
        Tile one = {0, at, 1, &value, .integers = &integer, .review = review};
        if (dtype_is_whole(x->dtype)) {
            dtype_load_integers(x->dtype, x->data, from, 1, &integer);
            reference_emit_integers(reference, one, x->dtype);
        } else {
            reference_emit(reference, one);
        }
    }
}

void top_k_forward(Reference *reference) {
    const Problem *problem = reference->problem;
    int64_t total = tensor_count(reference->out[0]);
    Ranking *ranking = ARENA_NEW(reference->arena, Ranking, 1);
    *ranking = ranking_of(problem);
    ranking->model = &reference->model;
    ranking->y_is_plain = !problem->step_count && !problem->write_add[0];
    ranking->best = REFERENCE_SCRATCH(reference, int64_t, total);
    Candidate *list = REFERENCE_SCRATCH(reference, Candidate, ranking->grid.length);
    for (int64_t row = 0; row < ranking->grid.outer * ranking->grid.inner; row++) {
        if (reference_expired(reference, ranking->grid.length))
            return;
        rank_row(ranking, row, list);
        for (int64_t i = 0; i < ranking->chosen.length; i++)
            ranking->best[place(&ranking->chosen, row, i)] = list[i].index;
    }
    Review *review = review_new(reference->arena, (ReviewRule){examine, ranking, total});
    emit_values(reference, ranking, review);
    reference_emit_integers(
        reference, (Tile){1, 0, total, .integers = ranking->best, .review = review}, OPSPEC_I64);
}

// The least and the greatest dy of some ranks.
typedef struct Range {
    double low, high;
} Range;

static Range range_of(const double *dy, int64_t first, int64_t end) {
    Range range = {dy[first], dy[first]};
    for (int64_t i = first; i < end; i++)
        range = isnan(dy[i]) || isnan(range.low)
                    ? (Range){NAN, NAN}
                    : (Range){lesser(range.low, dy[i]), greater(range.high, dy[i])};
    return range;
}

// Each element gets the dy of a rank that it may have had, and 0 if it may have been left out.
static void route_row(const Ranking *ranking, const Candidate *list, int64_t count,
                      const double *dy, Estimate *dx) {
    int64_t k = ranking->chosen.length;
    Range any = range_of(dy, 0, k);
    for (int64_t first = 0, end = 0; first < count; first = end) {
        while (end < count && list[end].key == list[first].key)
            end++;
        Range range = ranking->is_sorted ? range_of(dy, first, MIN(end, k)) : any;
        bool has_choice = end - first > 1 || (!ranking->is_sorted && k > 1);
        if (end > k)
            range = (Range){lesser(0, range.low), greater(0, range.high)};
        for (int64_t i = first; i < end; i++) {
            double usual = i < k ? dy[i] : 0;
            Estimate *its = &dx[list[i].index * ranking->grid.inner];
            *its = has_choice ? between(usual, range.low, range.high) : exactly(usual);
            if (has_choice && !is_finite(range.high - range.low))
                *its = within(usual, UNKNOWN);
        }
    }
}

void top_k_backward(Reference *reference) {
    Ranking ranking = ranking_of(reference->problem);
    const RowGrid *grid = &ranking.grid;
    int64_t k = ranking.chosen.length, size = grid->length * grid->inner;
    Candidate *list = REFERENCE_SCRATCH(reference, Candidate, grid->length);
    double *dy = REFERENCE_SCRATCH(reference, double, k + 1);
    Estimate *dx = REFERENCE_SCRATCH(reference, Estimate, size);
    for (int64_t slab = 0; slab < grid->outer && !reference_expired(reference, size); slab++) {
        memset(dx, 0, (size_t)size * sizeof *dx);
        for (int64_t column = 0; k > 0 && column < grid->inner; column++) {
            int64_t row = slab * grid->inner + column;
            for (int64_t i = 0; i < k; i++)
                dy[i] = tensor_get(reference->dy[0], place(&ranking.chosen, row, i));
            route_row(&ranking, list, rank_row(&ranking, row, list), dy, dx + column);
        }
        for (int64_t i = 0; i < size; i++)
            reference_put(reference, 0, slab * size + i, dx[i]);
    }
}

// Of every four rows, one has a winner last, one has it first, and one lies wholly on the losing
// side of zero.
void top_k_expose(const Problem *problem, int slot, uint64_t key) {
    Ranking ranking = ranking_of(problem);
    Tensor *x = problem->in[slot];
    const RowGrid *grid = &ranking.grid;
    double far = (dtype_is_whole(x->dtype) ? 32 : 8) * (ranking.is_largest ? 1 : -1);
    int64_t turn = (int64_t)(fill_random_bits(key, 0) % 4);
    for (int64_t row = 0; grid->length > 0 && row < grid->outer * grid->inner; row++) {
        int64_t kind = (row + turn) % 4, at = row_start(grid, row);
        for (int64_t i = 0; i < grid->length && kind < 3; i++, at += grid->inner) {
            bool wins = i == (kind ? 0 : grid->length - 1);
            double shift =
                (x->dtype & DTYPES_UNSIGNED ? fabs(far) : 0) + (kind == 2 ? -far : wins * far);
            if (shift != 0)
                tensor_set(x, at, tensor_get(x, at) + shift);
        }
        // The fourth kind of row has two equal winners.
        if (kind == 3 && !dtype_is_whole(x->dtype)) {
            double best = tensor_get(x, at) + far;
            tensor_set(x, at + grid->length / 3 * grid->inner, best);
            tensor_set(x, at + grid->length * 2 / 3 * grid->inner, best);
        }
    }
}
